const number = (value, sign = "") =>
  (value < 0 ? "−" : sign) + Math.abs(value).toLocaleString("en", { maximumSignificantDigits: 3 });

function render({ model, el }) {
  const { names, features, cycles, weights, returns } = model.get("data");
  const reach = Math.max(1e-12, ...weights.flat().map(Math.abs));
  const figures = tag("div", { class: "xw-row", "aria-live": "polite" });
  const bars = tag("div", { class: "xw-labelled-bars" });
  const some =
    names.length < features ? ` These are the ${names.length} largest of ${features}.` : "";
  const key = tag(
    "p",
    { class: "xw-note" },
    `Blue features raise a state's value, and orange ones lower it.${some}`,
  );
  const control = scrubber(
    model,
    "cycle",
    "After cycle",
    cycles.length,
    (i) => `${cycles[i]} of ${cycles.at(-1)}`,
    400,
  );
  el.append(tag("div", { class: "xw" }, control, figures, bars, key));

  follow(model, ["cycle"], () => {
    const cycle = model.get("cycle");
    figures.replaceChildren(readout("Mean return in this cycle", number(returns[cycle])));
    bars.replaceChildren(
      ...weights[cycle].flatMap((weight, i) => {
        const width = (50 * Math.abs(weight)) / reach;
        const left = weight < 0 ? 50 - width : 50;
        const colour = weight < 0 ? "--xw-alert" : "--xw-accent";
        const style = `width:${width}%;margin-left:${left}%;background:var(${colour})`;
        return [
          tag("span", {}, names[i]),
          tag("div", {}, tag("i", { style })),
          tag("span", {}, number(weight, "+")),
        ];
      }),
    );
  });
}

export default { render };
