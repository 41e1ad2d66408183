const SIDE = 5;
const STANDS = 4;
const IN_TAXI = STANDS; // The passenger's other places are the stands.
const PLACES = STANDS + 1;
const SCALE = 20; // The largest value in Taxi: a passenger aboard, at the destination.
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const number = (value, sign = "") => (value < -0.05 ? "−" : sign) + Math.abs(value).toFixed(1);
const stateOf = (cell, passenger, destination) =>
  (cell * PLACES + passenger) * STANDS + destination;

/** The constant, the four features that are on, and their interactions. They sum to the value. */
function shares(account, state, features) {
  const parts = [account.base, ...features.map((feature) => account.weights[feature])];
  return [...parts, account.values[state] - sum(parts)];
}

function bar(value, reach, kind) {
  const width = (50 * Math.abs(value)) / reach;
  return tag("i", {
    class: kind,
    style: `width:${width}%;margin-left:${value < 0 ? 50 - width : 50}%`,
  });
}

function breakdown(labels, ours, exact) {
  // The constant is no feature, so it has no bar.
  const reach = Math.max(8, ...[...ours.slice(1), ...exact.slice(1)].map(Math.abs));
  const bars = (i) => (i ? [bar(ours[i], reach, "xw-ours"), bar(exact[i], reach, "xw-exact")] : []);
  const row = (label, i) =>
    tag(
      "tr",
      {},
      tag("th", { scope: "row" }, label),
      tag("td", { class: "xw-pair" }, ...bars(i)),
      tag("td", {}, number(ours[i], "+")),
      tag("td", {}, number(exact[i], "+")),
    );
  const heads = [["Part"], [""], ["Φ", "xw-ours"], ["Exact", "xw-exact"]];
  const head = ([text, kind]) =>
    tag("th", { scope: "col" }, ...(kind ? [tag("i", { class: kind })] : []), text);
  return [tag("tr", {}, ...heads.map(head)), ...labels.map(row)];
}

function board(model, walls) {
  const cells = walls.map((wall, cell) => {
    const button = tag("button", {
      type: "button",
      class: wall && cell % SIDE < SIDE - 1 ? "xw-wall" : "",
    });
    button.addEventListener("click", () => store(model, "cell", cell));
    button.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      event.stopPropagation(); // The book turns its pages with the same keys.
      const [row, column] = [Math.floor(cell / SIDE), cell % SIDE].map((at, axis) =>
        Math.min(SIDE - 1, Math.max(0, at + ARROWS[event.key][axis])),
      );
      store(model, "cell", row * SIDE + column);
      cells[row * SIDE + column].focus();
    });
    return button;
  });
  return cells;
}

function render({ model, el }) {
  const data = model.get("data");
  const stands = Object.keys(data.stands);
  const runs = Object.keys(data.runs);
  const cycles = data.runs[runs[0]].length;
  const cells = board(model, data.walls);
  const totals = tag("div", { class: "xw-row", "aria-live": "polite" });
  const parts = tag("table", { class: "xw-shares" });
  const map = tag(
    "div",
    { class: "xw-map", role: "group", "aria-label": "The taxi's square. Arrow keys move it." },
    ...cells,
  );
  const key =
    "Each square shows Φ with the taxi there. Click one, or use the arrow keys. ●\u00a0passenger, ⚑\u00a0destination.";
  const terms =
    "Each part is rounded, so their sum can miss the total a little. The constant is the same in every state. " +
    "Interactions are what features add in combination, beyond their own weights. A linear Φ has none.";
  el.append(
    tag(
      "div",
      { class: "xw" },
      tag(
        "div",
        { class: "xw-row xw-menus" },
        menu(model, "run", "Potential", Object.fromEntries(runs.map((name) => [name, name]))),
        menu(model, "passenger", "Passenger", {
          ...[...stands.map((stand) => `Waiting at ${stand}`), "In the taxi"],
        }),
        menu(model, "destination", "Destination", { ...stands }),
        scrubber(model, "cycle", "After cycle", cycles, (i) => `${i + 1} of ${cycles}`, 400),
      ),
      tag("div", { class: "xw-row" }, map, tag("div", { class: "xw-account" }, totals, parts)),
      tag("p", { class: "xw-note" }, key),
      tag("p", { class: "xw-note" }, terms),
    ),
  );

  follow(model, ["run", "cycle", "cell", "passenger", "destination"], () => {
    const [taxi, passenger, destination] = ["cell", "passenger", "destination"].map((name) =>
      Number(model.get(name)),
    );
    const account = data.runs[model.get("run")][model.get("cycle")];
    const over = passenger === destination;
    const rider = passenger === IN_TAXI ? taxi : data.stands[stands[passenger]];
    cells.forEach((button, cell) => {
      const value = over ? 0 : account.values[stateOf(cell, passenger, destination)];
      const stand = stands.find((name) => data.stands[name] === cell) ?? "";
      const marks =
        stand + (cell === rider ? "●" : "") + (stand === stands[destination] ? "⚑" : "");
      const tint = `var(${value < 0 ? "--xw-alert" : "--xw-accent"}) ${Math.min(70, (70 * Math.abs(value)) / SCALE)}%`;
      button.replaceChildren(
        tag("b", {}, marks),
        number(value),
        tag("small", {}, cell === taxi ? "taxi" : ""),
      );
      fill(
        button,
        {
          style: `background:color-mix(in srgb, ${tint}, transparent)`,
          tabindex: cell === taxi ? 0 : -1,
          "aria-pressed": cell === taxi,
          "aria-label": `Row ${Math.floor(cell / SIDE)}, column ${cell % SIDE}: ${number(value)}`,
        },
        [],
      );
    });
    if (over) {
      totals.replaceChildren(
        tag(
          "p",
          {},
          "The passenger has arrived. The episode is over, and nothing is left to earn.",
        ),
      );
      return parts.replaceChildren();
    }
    const state = stateOf(taxi, passenger, destination);
    const features = [
      Math.floor(taxi / SIDE),
      SIDE + (taxi % SIDE),
      2 * SIDE + passenger,
      2 * SIDE + PLACES + destination,
    ];
    totals.replaceChildren(
      readout("Potential Φ", number(account.values[state])),
      readout("Exact value", number(data.exact.values[state])),
    );
    const labels = ["constant", ...features.map((feature) => data.names[feature]), "interactions"];
    parts.replaceChildren(
      ...breakdown(labels, shares(account, state, features), shares(data.exact, state, features)),
    );
  });
}

export default { render };
