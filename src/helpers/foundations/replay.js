const CELL = 84;
const TOWARDS = [
  [-1, 0],
  [0, 1],
  [1, 0],
  [0, -1],
];
const ENDS = { H: "Hole", G: "Goal" };

/** To three places, with a minus sign unless that rounds to zero. */
function figures(value) {
  const digits = Math.abs(value).toFixed(3);
  return value < 0 && Number(digits) > 0 ? `−${digits}` : digits;
}

/** The table after step `last`, and what that step's entry held before it. */
function tableAfter(steps, last, states) {
  const q = Array.from({ length: states }, () => [0, 0, 0, 0]);
  let old = 0;
  for (const [, state, action, , , , value] of steps.slice(0, last + 1)) {
    old = q[state][action];
    q[state][action] = value;
  }
  return [q, old];
}

/** The steps that move a value by enough to show. */
function changesIn(steps) {
  const known = new Map();
  return steps.flatMap(([, state, action, , , , value], i) => {
    const old = known.get(`${state} ${action}`) ?? 0;
    known.set(`${state} ${action}`, value);
    return Math.abs(value - old) >= 0.001 ? [i] : [];
  });
}

/** A cell as four triangles, one for each move. */
function cell(kind, values, [x, y]) {
  const half = CELL / 2;
  if (kind in ENDS) {
    const square = shape("rect", {
      class: `xw-end-${kind}`,
      x: x - half,
      y: y - half,
      width: CELL,
      height: CELL,
    });
    return [square, shape("text", { x, y: y + 28 }, ENDS[kind])];
  }
  return TOWARDS.flatMap(([dx, dy], action) => [
    shape("polygon", { points: triangle([x, y], action), "fill-opacity": 0.6 * values[action] }),
    shape(
      "text",
      { x: x + 25 * dx, y: y + 29 * dy + 4 },
      values[action] ? values[action].toFixed(2) : "0",
    ),
  ]);
}

function triangle([x, y], action) {
  const [dx, dy] = TOWARDS[action].map((sign) => (sign * CELL) / 2);
  return [x, y, x + dx - dy, y + dy - dx, x + dx + dy, y + dy + dx].join(" ");
}

function render({ model, el }) {
  const { layout, moves, runs, best, discount, rate } = model.get("data");
  const kinds = [...layout.join("")];
  const columns = layout[0].length;
  const count = Object.values(runs)[0].length;
  const centre = (state) => [
    CELL * ((state % columns) + 0.5),
    CELL * (Math.floor(state / columns) + 0.5),
  ];

  const lake = shape("svg", {
    class: "xw-lake",
    role: "img",
    "aria-label": "The lake. Each cell has four triangles, with the value of each move.",
    viewBox: `-2 -2 ${CELL * columns + 4} ${CELL * layout.length + 4}`,
  });
  const story = tag("p", { class: "xw-story", "aria-live": "polite" });
  const sums = tag("div", { class: "xw-row xw-sums" });
  const skip = tag(
    "button",
    { type: "button", name: "skip", class: "xw-chip" },
    "Skip to the next change",
  );
  const tally = tag("p", { class: "xw-tally" });
  const nextChange = () =>
    changesIn(runs[model.get("run")]).find((i) => i > model.get("step")) ?? -1;
  skip.addEventListener("click", () => store(model, "step", nextChange()));
  el.append(
    tag(
      "div",
      { class: "xw" },
      menu(
        model,
        "run",
        "Exploration",
        Object.fromEntries(Object.keys(runs).map((name) => [name, name])),
      ),
      scrubber(model, "step", "Step", count, (i) => `${i + 1} of ${count}`, 150),
      tag("div", { class: "xw-row" }, skip, checkbox(model, "exact", "Show the exact values, Q*")),
      lake,
      story,
      sums,
      tally,
      tag(
        "p",
        { class: "xw-note" },
        "Each triangle holds Q for the move towards its side. The outlined one has just been updated, and the dot is the agent.",
      ),
    ),
  );

  follow(model, ["run", "step", "exact"], () => {
    const steps = runs[model.get("run")];
    const [episode, state, action, reward, following, target, value] = steps[model.get("step")];
    const [q, old] = tableAfter(steps, model.get("step"), kinds.length);
    const [cx, cy] = centre(following);
    lake.replaceChildren(
      ...kinds.flatMap((kind, i) => cell(kind, (model.get("exact") ? best : q)[i], centre(i))),
      ...kinds.map((_, i) =>
        shape("rect", {
          x: centre(i)[0] - CELL / 2,
          y: centre(i)[1] - CELL / 2,
          width: CELL,
          height: CELL,
          class: "xw-border",
        }),
      ),
      shape("polygon", { class: "xw-updated", points: triangle(centre(state), action) }),
      shape("circle", { class: "xw-point", cx, cy, r: 8 }),
    );
    const onIce = following === state ? "bumps into the edge" : "stays on the ice";
    const outcome = { H: "falls into a hole", G: "reaches the goal" }[kinds[following]] ?? onIce;
    story.textContent = `Episode ${episode + 1}. The agent goes ${moves[action]}, and ${outcome}.`;
    const showsExact = model.get("exact");
    if (showsExact) {
      const exact = best[state][action];
      sums.replaceChildren(
        readout("Learnt Q", figures(value), "after this step"),
        readout("Exact Q*", figures(exact), "as on the lake above"),
        readout("Still to learn", figures(exact - value), "exact Q* − learnt Q"),
      );
    } else {
      const hasEnded = kinds[following] in ENDS;
      const ahead = hasEnded ? "and nothing after" : `+ ${discount} × the next cell's top Q`;
      sums.replaceChildren(
        readout("Old Q", figures(old)),
        readout("Target", figures(target), `reward ${reward} ${ahead}`),
        readout("TD error", figures(target - old), "target − old Q"),
        readout("New Q", figures(value), `old Q + α × TD error, with α = ${rate}`),
      );
    }
    const goals = steps.slice(0, model.get("step") + 1).filter(([, , , , to]) => kinds[to] === "G");
    const choices = 4 * kinds.filter((kind) => !(kind in ENDS)).length;
    const valued = (table) => table.flat().filter(Boolean).length;
    tally.textContent = `Goals so far: ${goals.length}. Moves valued above 0: ${valued(q)} of ${choices}.`;
    if (showsExact) tally.textContent += ` In the exact table: ${valued(best)}.`;
    skip.disabled = nextChange() < 0;
  });
}

export default { render };
