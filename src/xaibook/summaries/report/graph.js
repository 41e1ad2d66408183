const whole = (number) => Math.round(number).toLocaleString("en");
const SHOWN_STEPS = 6;
const TICK_STEPS = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25];
const BADGE = 9; // Its radius, in pixels.

/** For each statement, those with one condition fewer and one more, and which condition it is. */
function neighbours(cells) {
  const places = new Map(cells.map((cell, node) => [String(cell), node]));
  const [up, down] = [cells.map(() => []), cells.map(() => [])];
  cells.forEach((cell, node) =>
    cell.forEach((word) => {
      const parent = places.get(String(cell.filter((other) => other !== word)));
      up[node].push({ node: parent, word });
      down[parent].push({ node, word });
    }),
  );
  return { up, down };
}

/** For each point in turn, the nearest place in the plot where its badge touches no earlier one. */
function apart(points, [left, right], [top, bottom]) {
  const pitch = 2 * BADGE + 4; // Leaves room for the ring round the chosen one.
  const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const spots = [];
  for (let x = left; x <= right; x += pitch / 2)
    for (let y = top; y <= bottom; y += pitch / 2) spots.push([x, y]);
  const placed = [];
  for (const point of points) {
    const free = [point, ...spots].filter((spot) =>
      placed.every((other) => gap(spot, other) >= pitch),
    );
    placed.push(free.sort((a, b) => gap(a, point) - gap(b, point))[0] ?? point);
  }
  return placed;
}

/** Statements as dots: across by failure rate, down by conditions. Returns how to mark one. */
function drawGraph(svg, data, links, choose) {
  const deepest = Math.max(1, data.cells.at(-1).length);
  const worst = Math.max(...data.rates);
  const step = TICK_STEPS.find((size) => 4 * size >= worst);
  const [x, y] = axes(
    svg,
    {
      label: `Rate of “${data.question}”`,
      ticks: [0, 1, 2, 3, 4].map((i) => i * step),
      format: (share) => `${+(100 * share).toFixed(2)}%`,
    },
    {
      label: "Conditions",
      ticks: [deepest + 0.5, ...Array.from({ length: deepest }, (_, i) => deepest - i), 0, -0.3],
      format: (n) => (Number.isInteger(n) ? n : ""),
    },
  );
  const spread = (node) => (node ? 0.7 * (((node * 0.618034) % 1) - 0.5) : 0);
  const at = data.cells.map((cell, node) => [x(data.rates[node]), y(cell.length + spread(node))]);
  const radius = (node) => 1.5 + 8 * Math.sqrt(data.support[node] / data.support[0]);
  const circle = ([cx, cy], kind, r) => shape("circle", { class: kind, cx, cy, r });
  const dot = (node, kind, r = radius(node)) => circle(at[node], kind, r);
  const edge = (a, b, kind) =>
    shape("line", { class: kind, x1: at[a][0], y1: at[a][1], x2: at[b][0], y2: at[b][1] });
  const ancestry = (node) =>
    links.up[node].flatMap((parent) => [
      edge(node, parent.node, "xw-up"),
      ...(data.cells[node].length < 5 ? ancestry(parent.node) : []),
    ]);
  const [lines, ring] = [shape("g"), shape("g")];
  const spots = apart(
    data.findings.map((node) => at[node]),
    [x(0), x(4 * step)],
    [y(-0.3), y(deepest + 0.5)],
  );
  const badgeAt = new Map(data.findings.map((node, i) => [node, spots[i]]));
  const leaders = [...badgeAt].flatMap(([node, [x2, y2]]) => [
    shape("line", { class: "xw-leader", x1: at[node][0], y1: at[node][1], x2, y2 }),
    dot(node, "xw-point", 3),
  ]);
  const badges = spots.map((spot, i) =>
    shape(
      "g",
      {},
      circle(spot, "xw-point", BADGE),
      shape(
        "text",
        { class: "xw-badge", x: spot[0], y: spot[1] + 4 },
        String(data.numbers[data.findings[i]]),
      ),
    ),
  );
  svg.append(...at.map((_, node) => dot(node, "xw-dot")), lines, ...leaders, ...badges, ring);
  svg.onclick = (event) => {
    const box = svg.getBoundingClientRect();
    const gap = ([across, down]) =>
      Math.hypot(across + box.left - event.clientX, down + box.top - event.clientY);
    const badge = data.findings.find((node) => gap(badgeAt.get(node)) <= BADGE + 1);
    choose(badge ?? [...at.keys()].sort((a, b) => gap(at[a]) - gap(at[b]))[0]);
  };
  return (node) => {
    lines.replaceChildren(
      ...links.down[node].flatMap((child) => [
        edge(node, child.node, "xw-down"),
        dot(child.node, "xw-near"),
      ]),
      ...ancestry(node),
    );
    ring.replaceChildren(circle(badgeAt.get(node) ?? at[node], "xw-ring", BADGE + 3));
  };
}

/** Each graph with its links, its findings' cells in order, and where its cells start among all. */
function prepared(graphs) {
  let offset = 0;
  return graphs.map((graph) => {
    const findings = [...graph.numbers.keys()]
      .filter((node) => graph.numbers[node])
      .sort((a, b) => graph.numbers[a] - graph.numbers[b]);
    const ready = { ...graph, findings, offset, links: neighbours(graph.cells) };
    offset += graph.cells.length;
    return ready;
  });
}

function render({ model, el }) {
  const graphs = prepared(model.get("data").graphs);
  const chosenGraph = () => graphs.findLast((graph) => graph.offset <= model.get("selected"));
  let data = chosenGraph();
  const choose = (node, graph = data) => store(model, "selected", graph.offset + node);
  const svg = shape("svg", {
    class: "xw-chart xw-tall",
    role: "img",
    "aria-label":
      "Each statement as a dot, placed by its failure rate and its number of conditions",
  });
  const sentence = tag("p", { class: "xw-sentence", tabindex: -1, "aria-live": "polite" });
  const steps = tag("div", { class: "xw-row" });

  function chip(graph, node) {
    const number = graph.numbers[node];
    const all = graphs.length > 1 ? `All, for “${graph.question}”` : `All ${graph.noun}`;
    const kind = graph.is_of_improvements ? "Improvement" : "Finding";
    const button = tag(
      "button",
      { type: "button", class: "xw-chip", "aria-label": node ? `${kind} ${number}` : all },
      node ? String(number) : all,
    );
    button.addEventListener("click", () => choose(node, graph));
    follow(model, ["selected"], () =>
      button.setAttribute("aria-pressed", model.get("selected") === graph.offset + node),
    );
    return button;
  }
  const buttons = graphs.flatMap((graph) =>
    [...new Set([0, ...graph.findings])].map((node) => chip(graph, node)),
  );

  function moves(title, sign, options) {
    const move = ({ node, word }) => {
      const fill = `background:linear-gradient(90deg, var(--xw-faint) ${percent(data.rates[node])}, transparent 0)`;
      const button = tag(
        "button",
        { type: "button", class: "xw-move", style: fill },
        tag("span", {}, `${sign} ${data.conditions[word]}`),
        tag("b", {}, percent(data.rates[node], 0)),
      );
      button.addEventListener(
        "click",
        () => (choose(node), sentence.focus({ preventScroll: true })),
      );
      return button;
    };
    const rest = options.slice(SHOWN_STEPS).map(move);
    const more = rest.length
      ? [tag("details", {}, tag("summary", {}, `${rest.length} more`), ...rest)]
      : [];
    const list = options.length
      ? options.slice(0, SHOWN_STEPS).map(move)
      : [tag("p", { class: "xw-note" }, "None here.")];
    return tag(
      "div",
      { class: "xw-moves" },
      tag("p", { class: "xw-note" }, title),
      ...list,
      ...more,
    );
  }

  let mark = () => {};
  let isLaidOut = false;
  function draw() {
    mark = drawGraph(svg, data, data.links, choose);
    mark(model.get("selected") - data.offset);
  }
  follow(model, ["selected"], () => {
    if (data !== chosenGraph()) {
      data = chosenGraph();
      if (isLaidOut) draw();
    }
    const node = model.get("selected") - data.offset;
    const links = data.links;
    const place = node
      ? `Where ${data.cells[node].map((word) => data.spelt_out[word]).join(" and ")}`
      : "Overall";
    const status = data.statuses[node] && `${data.statuses[node]} `;
    sentence.replaceChildren(
      tag("b", {}, status),
      `${place}, `,
      tag("b", {}, percent(data.rates[node], 0)),
      ` of ${whole(data.support[node])} ${data.noun} ${data.verb}.`,
    );
    const worstFirst = [...links.down[node]].sort(
      (a, b) => data.rates[b.node] - data.rates[a.node],
    );
    steps.replaceChildren(
      moves("Drop a condition", "−", links.up[node]),
      moves("Add a condition", "+", worstFirst),
    );
    mark(node);
  });
  new ResizeObserver(() => {
    isLaidOut = true;
    draw();
  }).observe(svg);
  const note =
    "This is a selection of the slices, and not all that were searched. A larger dot has more rows. A line adds one condition. The numbered dots are the findings. If two would overlap, one is moved, and a thin line points to its true place. Click any dot, or use the buttons.";
  el.append(
    tag(
      "div",
      { class: "xw" },
      tag("div", { class: "xw-chips" }, ...buttons),
      svg,
      sentence,
      steps,
      tag("p", { class: "xw-note" }, note),
    ),
  );
}

export default { render };
