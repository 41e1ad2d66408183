const ARROWS = new Map([
  ["up", "↑"],
  ["down", "↓"],
  ["left", "←"],
  ["right", "→"],
]);
const DARK_ABOVE = 65; // A cell of more per cent than this is dark enough for white text.
const VIEW_TRAITS = ["estimator", "task", "overall"];

/** From pale blue at 0 per cent to dark blue at 100. */
const colour = (points) => `hsl(204 ${55 + 0.35 * points}% ${95 - 0.67 * points}%)`;

/** An option from its row, as `_packed` writes it. */
function unpack([action, visits, usual, kind, rival, chance, points, low, high]) {
  return { action, visits, usual, kind, rival, chance, points, low, high };
}

/** A drop-down list of `names`, in their own order, which an object would not keep for numbers. */
function list(model, name, label, names) {
  const control = menu(model, name, label, {});
  control.lastChild.append(...names.map((value) => tag("option", { value }, value)));
  control.lastChild.value = model.get(name);
  return control;
}

/** A bar as long as the chance, with its interval if it has one. */
function gauge({ points, low, high }) {
  if (points === undefined) return "";
  const bar = tag("div", { class: "xw-gauge" }, tag("div", { style: `width:${points}%` }));
  if (low !== undefined) {
    bar.append(tag("div", { class: "xw-margin", style: `left:${low}%;width:${high - low}%` }));
  }
  return bar;
}

function answer(option, options, templates, goal) {
  const rival = options[option.rival];
  const words = { a: option.action, b: rival.action, p: option.chance, q: rival.chance, goal };
  const sentence = templates[option.kind].replace(/\{(\w+)\}/g, (_, name) => words[name]);
  const question = `${option.usual ? "Why" : "Why not"} ${option.action}?`;
  let figures = option.chance;
  if (option.visits) {
    const noun = option.visits === 1 ? "visit" : "visits";
    figures += ` · ${option.visits.toLocaleString("en")} ${noun}`;
  }
  return tag(
    "div",
    {},
    tag("div", { class: "xw-option" }, tag("b", {}, question), tag("span", {}, figures)),
    gauge(option),
    tag("p", { class: "xw-note xw-sentence" }, sentence),
  );
}

/** Show a cell's mark, and the arrow and chance of its `usual` option, if it has one. */
function paintCell(button, cell, mark, usual, chosen) {
  button.replaceChildren(mark ? tag("b", {}, mark) : "", ARROWS.get(usual?.action) ?? "");
  button.style.cssText = "";
  if (usual?.points !== undefined) {
    button.style.background = colour(usual.points);
    button.style.color = usual.points > DARK_ABOVE ? "#fff" : "#000";
  }
  const name = mark ? `Cell ${cell}, ${mark}` : `Cell ${cell}`;
  const choice = usual ? `${usual.action}, ${usual.chance}` : "no moves";
  button.setAttribute("aria-label", `${name}: ${choice}`);
  button.setAttribute("aria-pressed", chosen);
  button.setAttribute("tabindex", chosen ? 0 : -1);
}

/** The map, as one tab stop. Returns its element, and the function that paints it. */
function floor(model, grid, key) {
  const marks = [...grid.join("")].map((mark) => (mark === "." ? "" : mark));
  const width = [...grid[0]].length;
  const cells = marks.map((_, cell) => {
    const column = cell % width;
    const steps = {
      ArrowUp: -width,
      ArrowDown: width,
      ArrowLeft: column > 0 ? -1 : 0,
      ArrowRight: column < width - 1 ? 1 : 0,
    };
    const button = tag("button", { type: "button" });
    button.addEventListener("click", () => store(model, "state", String(cell)));
    button.addEventListener("keydown", (event) => {
      const step = steps[event.key];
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
      const options = (states.get(String(cell)) ?? []).map(unpack);
      const usual = options.find((option) => option.usual);
      paintCell(button, cell, marks[cell], usual, model.get("state") === String(cell));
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
      tag("br"),
      `A striped cell has no figure. ${key}`,
    ),
  );
  return { element, paint };
}

/** A control for each thing that there is a choice of. A map takes the place of the states' list. */
function controlsFor(model, { views, grid }) {
  const distinct = (trait) => [...new Set(views.map((view) => view[trait]))];
  const controls = [];
  for (const [trait, label] of Object.entries({ estimator: "Estimator", task: "Task" })) {
    if (distinct(trait).length > 1) controls.push(list(model, trait, label, distinct(trait)));
  }
  if (!grid.length) {
    const states = views.flatMap((view) => view.states.map(([state]) => state));
    controls.push(list(model, "state", "State", [...new Set(states)]));
  }
  if (distinct("overall").length > 1) controls.push(checkbox(model, "overall", "Overall"));
  return controls;
}

function render({ model, el }) {
  const data = model.get("data");
  const { views, grid, key, templates, goals } = data;
  const controls = controlsFor(model, data);
  const map = grid.length ? floor(model, grid, key) : null;
  const answers = tag("div", { class: "xw-answers", "aria-live": "polite" });
  const isChosen = (view) => VIEW_TRAITS.every((trait) => view[trait] === model.get(trait));

  follow(model, [...VIEW_TRAITS, "state"], () => {
    const view = views.find(isChosen);
    const states = new Map(view?.states);
    const options = (states.get(model.get("state")) ?? []).map(unpack);
    const goal = model.get("overall") ? goals.overall : goals.task;

    let heading = `${map ? "Cell" : "State"} ${model.get("state")}. `;
    if (view && view.total > states.size) {
      const [shown, total] = [states.size, view.total].map((count) => count.toLocaleString("en"));
      heading += `Only the ${shown} most visited of ${total} states are here.`;
    }
    answers.replaceChildren(tag("p", { class: "xw-note" }, heading));
    if (!view) {
      answers.append(tag("p", {}, "This task is not in the chain."));
    } else if (!options.length) {
      answers.append(tag("p", {}, "I have no moves to show here, in this task."));
    }
    const usualFirst = options.toSorted((first, second) => second.usual - first.usual);
    answers.append(...usualFirst.map((option) => answer(option, options, templates, goal)));
    map?.paint(states);
  });
  el.append(
    tag(
      "div",
      { class: "xw" },
      controls.length ? tag("div", { class: "xw-row" }, ...controls) : "",
      tag("div", { class: "xw-row" }, map?.element ?? "", answers),
    ),
  );
}

export default { render };
