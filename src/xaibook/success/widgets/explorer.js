const ARROWS = new Map([
  ["up", "↑"],
  ["down", "↓"],
  ["left", "←"],
  ["right", "→"],
]);
const colour = (points) => `hsl(204 ${55 + 0.35 * points}% ${95 - 0.67 * points}%)`;
const unpack = ([action, visits, usual, kind, rival, chance, points, low, high]) => ({
  action,
  visits,
  usual,
  kind,
  rival,
  chance,
  points,
  low,
  high,
});

/** A drop-down list of `names`, in their own order, which an object would not keep for numbers. */
function list(model, name, label, names) {
  const control = menu(model, name, label, {});
  control.lastChild.append(...names.map((value) => tag("option", { value }, value)));
  control.lastChild.value = model.get(name);
  return control;
}

function answer(option, options, templates, goal) {
  const rival = options[option.rival];
  const words = { a: option.action, b: rival.action, p: option.chance, q: rival.chance, goal };
  const gauge = tag("div", { class: "xw-gauge" });
  if (option.points !== undefined) gauge.append(tag("div", { style: `width:${option.points}%` }));
  if (option.low !== undefined)
    gauge.append(
      tag("div", {
        class: "xw-margin",
        style: `left:${option.low}%;width:${option.high - option.low}%`,
      }),
    );
  const visits = option.visits
    ? ` · ${option.visits.toLocaleString("en")} ${option.visits === 1 ? "visit" : "visits"}`
    : "";
  return tag(
    "div",
    {},
    tag(
      "div",
      { class: "xw-option" },
      tag("b", {}, `${option.usual ? "Why" : "Why not"} ${option.action}?`),
      tag("span", {}, option.chance + visits),
    ),
    option.points === undefined ? "" : gauge,
    tag(
      "p",
      { class: "xw-note xw-sentence" },
      templates[option.kind].replace(/\{(\w+)\}/g, (_, name) => words[name]),
    ),
  );
}

/** The map, as one tab stop. Returns its element, and the function that paints it. */
function floor(model, grid, key) {
  const [marks, width] = [[...grid.join("")], [...grid[0]].length];
  const cells = marks.map((_, cell) => {
    const button = tag("button", { type: "button" });
    button.addEventListener("click", () => store(model, "state", String(cell)));
    button.addEventListener("keydown", (event) => {
      const step = {
        ArrowUp: -width,
        ArrowDown: width,
        ArrowLeft: cell % width ? -1 : 0,
        ArrowRight: (cell + 1) % width ? 1 : 0,
      }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      event.stopPropagation(); // The book turns its pages with the arrow keys.
      cells[cell + step]?.click();
      cells[cell + step]?.focus();
    });
    return button;
  });
  function paint(states) {
    cells.forEach((button, cell) => {
      const usual = states
        .get(String(cell))
        ?.map(unpack)
        .find((option) => option.usual);
      const [mark, chosen] = [
        marks[cell] === "." ? "" : marks[cell],
        model.get("state") === String(cell),
      ];
      button.replaceChildren(mark && tag("b", {}, mark), ARROWS.get(usual?.action) ?? "");
      button.style.cssText =
        usual?.points === undefined
          ? ""
          : `background:${colour(usual.points)};color:${usual.points > 65 ? "#fff" : "#000"}`;
      fill(
        button,
        {
          "aria-label": `Cell ${cell}${mark && `, ${mark}`}: ${usual ? `${usual.action}, ${usual.chance}` : "no moves"}`,
          "aria-pressed": chosen,
          tabindex: chosen ? 0 : -1,
        },
        [],
      );
    });
  }
  const scale = tag("i", {
    class: "xw-scale",
    style: `background:linear-gradient(90deg,${[0, 50, 100].map(colour)})`,
  });
  const element = tag(
    "div",
    { class: "xw-map" },
    tag(
      "div",
      {
        class: "xw-floor",
        role: "group",
        "aria-label": "The map. Move with the arrow keys.",
        style: `grid-template-columns:repeat(${width},1fr)`,
      },
      ...cells,
    ),
    tag(
      "p",
      { class: "xw-note" },
      "The chance of its choice: ",
      tag("span", { style: "white-space:nowrap" }, "0%", scale, "100%."),
      ` Stripes: nothing to count. ${key}`,
    ),
  );
  return [element, paint];
}

function render({ model, el }) {
  const { views, grid, key, templates, goals } = model.get("data");
  const distinct = (place) => [...new Set(views.map((view) => view[place]))];
  const controls = [
    ["estimator", "Estimator", 0],
    ["task", "Task", 1],
  ]
    .filter(([, , place]) => distinct(place).length > 1)
    .map(([name, label, place]) => list(model, name, label, distinct(place)));
  if (!grid.length)
    controls.push(
      list(model, "state", "State", [
        ...new Set(views.flatMap((view) => view[3].map(([state]) => state))),
      ]),
    );
  if (distinct(2).length > 1) controls.push(checkbox(model, "overall", "Overall"));

  const [map, paint] = grid.length ? floor(model, grid, key) : ["", () => {}];
  const answers = tag("div", { class: "xw-answers", "aria-live": "polite" });
  const traits = ["estimator", "task", "overall"];
  follow(model, [...traits, "state"], () => {
    const [, , , packed = [], total = 0] =
      views.find((view) => traits.every((trait, place) => view[place] === model.get(trait))) ?? [];
    const states = new Map(packed);
    const options = (states.get(model.get("state")) ?? []).map(unpack);
    const shown = options
      .toSorted((a, b) => b.usual - a.usual)
      .map((option) => answer(option, options, templates, goals[+model.get("overall")]));
    const none = total
      ? "I have no moves to show here, in this task."
      : "This task is not in the chain.";
    const cut =
      total > states.size
        ? `Only the ${states.size.toLocaleString("en")} busiest of ${total.toLocaleString("en")} states are here.`
        : "";
    answers.replaceChildren(
      tag(
        "p",
        { class: "xw-note" },
        `${grid.length ? "Cell" : "State"} ${model.get("state")}. ${cut}`,
      ),
      ...(shown.length ? shown : [tag("p", {}, none)]),
    );
    paint(states);
  });
  el.append(
    tag(
      "div",
      { class: "xw" },
      controls.length ? tag("div", { class: "xw-row" }, ...controls) : "",
      tag("div", { class: "xw-row" }, map, answers),
    ),
  );
}

export default { render };
