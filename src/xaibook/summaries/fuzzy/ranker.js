const SHOWN = 8;
const trapezoid = (x, [a, b, c, d]) =>
  Math.max(0, Math.min(1, a < b ? (x - a) / (b - a) : 1, c < d ? (d - x) / (d - c) : 1));

/** Eq. 7 for every relevant statement, best first. Ties go to more support. */
function ranked(data, wF, wC, weights) {
  const [quantifiers, qualifiers] = data.families.map(([, words]) => words.length);
  const statements = [];
  for (let q = 0; q < quantifiers; q++)
    for (let r = 0; r < qualifiers; r++)
      data.cells.forEach((cell, p) => {
        const relevancy = Math.min(
          weights[q],
          weights[quantifiers + r],
          ...cell.map((word) => weights[quantifiers + qualifiers + word]),
        );
        const truth = trapezoid(data.ratio[r][p], data.quantifiers[q]);
        const [focus, simplicity] = [
          (truth * data.support[p]) / data.support[0],
          1 - cell.length / (data.families.length - 2),
        ];
        const value =
          Math.round(
            (1e6 * relevancy * truth * (1 + wF * focus + wC * simplicity)) / (1 + wF + wC),
          ) / 1e6;
        if (value > 0) statements.push({ q, r, p, value, truth, focus, simplicity });
      });
  return statements.sort(
    (a, b) =>
      b.value - a.value || data.support[b.p] - data.support[a.p] || b.simplicity - a.simplicity,
  );
}

function weightSlider(model, place, family, word) {
  const input = tag("input", {
    type: "range",
    name: `${family}: ${word}`,
    "aria-label": `Relevancy of ${family} ${word}`,
    min: 0,
    max: 1,
    step: 0.1,
  });
  const shown = tag("b");
  input.addEventListener("input", () =>
    store(
      model,
      "relevancy",
      model.get("relevancy").map((weight, i) => (i === place ? input.valueAsNumber : weight)),
    ),
  );
  follow(
    model,
    ["relevancy"],
    () => (input.value = shown.textContent = model.get("relevancy")[place]),
  );
  return tag("label", { class: "xw-control xw-weight" }, tag("span", {}, `${word} `, shown), input);
}

function render({ model, el }) {
  const data = model.get("data");
  const [[, quantifiers], [score, qualifiers], ...columns] = data.families;
  const conditions = columns.flatMap(([name, words]) => words.map((word) => `${name} is ${word}`));
  const traits = ["focus_weight", "simplicity_weight", "relevancy"];

  const readers = Object.entries(data.readers).map(([name, setting]) => {
    const button = tag("button", { type: "button", class: "xw-chip" }, name);
    button.addEventListener("click", () =>
      traits.forEach((trait) => store(model, trait, setting[trait])),
    );
    follow(model, traits, () =>
      button.setAttribute(
        "aria-pressed",
        traits.every((trait) => String(model.get(trait)) === String(setting[trait])),
      ),
    );
    return button;
  });
  const balance = [
    ["focus_weight", "Weight on focus, wF:"],
    ["simplicity_weight", "Weight on simplicity, wC:"],
  ].map(([trait, label]) => {
    const stops = new Set([
      0,
      0.25,
      0.5,
      1,
      2,
      3,
      5,
      10,
      ...Object.values(data.readers).map((setting) => setting[trait]),
    ]);
    const control = slider(
      model,
      trait,
      label,
      [...stops].sort((a, b) => a - b),
    );
    control.classList.remove("xw-wide");
    return control;
  });
  let place = 0;
  const families = data.families.map(([name, words]) =>
    tag(
      "div",
      { class: "xw-family" },
      tag("p", { class: "xw-note" }, `Relevancy: ${name}`),
      tag(
        "div",
        { class: "xw-row" },
        ...words.map((word) => weightSlider(model, place++, name, word)),
      ),
    ),
  );

  const [list, ties] = [
    tag("ol", { class: "xw-ranked" }),
    tag("p", { class: "xw-note", "aria-live": "polite" }),
  ];
  follow(model, traits, () => {
    const statements = ranked(data, ...traits.map((trait) => model.get(trait)));
    list.replaceChildren(
      ...statements.slice(0, SHOWN).map(({ q, r, p, value, truth, focus, simplicity }) => {
        const parts = data.cells[p].map((word) => conditions[word]);
        const place = parts.length
          ? ` where ${[parts.slice(0, -1).join(", "), parts.at(-1)].filter(Boolean).join(" and ")}`
          : "";
        const text = `${quantifiers[q][0].toUpperCase()}${quantifiers[q].slice(1)} ${data.noun} have ${qualifiers[r]} ${score}${place}.`;
        const figures = `value ${value.toFixed(3)} · truth ${truth.toFixed(2)} · focus ${focus.toFixed(3)} · simplicity ${simplicity.toFixed(1)} · ${Math.round(data.support[p]).toLocaleString("en")} ${data.noun}`;
        return tag(
          "li",
          {},
          tag("p", {}, text),
          tag("div", { class: "xw-value", style: `width:${percent(value)}` }),
          tag("p", { class: "xw-note" }, figures),
        );
      }),
    );
    const tied = statements.filter(({ value }) => value === statements[0].value).length;
    ties.textContent =
      tied > 1
        ? `${tied.toLocaleString("en")} statements tie for first place.`
        : `${statements.length.toLocaleString("en")} statements have a value above 0.`;
  });
  const more = tag(
    "details",
    {},
    tag("summary", {}, "Relevancy of each condition"),
    ...families.slice(2),
  );
  el.append(
    tag(
      "div",
      { class: "xw" },
      tag("div", { class: "xw-chips" }, ...readers),
      tag("div", { class: "xw-row" }, ...balance),
      tag("div", { class: "xw-row" }, ...families.slice(0, 2)),
      more,
      ties,
      list,
    ),
  );
}

export default { render };
