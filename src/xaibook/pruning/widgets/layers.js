const MEASURES = { width: "Channels", macs: "Multiply-accumulates" };

function render({ model, el }) {
  const { layers } = model.get("data");
  const bars = tag("div", { class: "xw-labelled-bars" });
  const key = tag("p", { class: "xw-note" }, "Blue: kept. Orange: removed.");
  el.append(tag("div", { class: "xw" }, tag("div", { class: "xw-row" }, menu(model, "measure", "Show", MEASURES)), bars, key));

  follow(model, ["measure"], () => {
    const [before, after] = ["before", "after"].map((when) => layers.map((layer) => layer[`${model.get("measure")}_${when}`]));
    const part = (size, colour) => tag("i", { style: `width:${(100 * size) / Math.max(...before)}%;background:var(${colour})` });
    bars.replaceChildren(
      ...layers.flatMap(({ layer }, i) => [
        tag("span", {}, layer),
        tag("div", {}, part(after[i], "--xw-accent"), part(before[i] - after[i], "--xw-alert")),
        tag("span", {}, model.get("measure") === "width" ? `${after[i]} of ${before[i]}` : percent(after[i] / before[i], 0)),
      ]),
    );
  });
}

export default { render };
