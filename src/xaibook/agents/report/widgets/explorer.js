const MOST_INPUTS = 10;
const LOWEST_SCORE = -0.25; // A tree far worse than random play would flatten the chart.
const MOST_TICK_STEPS = 5;
const SHORT_EPISODE = 30; // One with fewer frames is played slowly.
const MILLISECONDS_A_FRAME = { short: 400, long: 120 };

const figure = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: 3, useGrouping: false }).replace("-", "−");
const tickLabel = (value) => (Math.abs(value) < 1000 ? figure(value) : `${figure(value / 1000)}k`);
const part = (title, note, ...children) =>
  tag(
    "div",
    { class: "xw-part" },
    tag("p", { class: "xw-title" }, title),
    tag("p", { class: "xw-note" }, note),
    ...children,
  );

/** Round ticks that span `values`, with a little room below and room for a label above. */
function roundTicks(values) {
  const least = Math.min(...values);
  const most = Math.max(...values);
  const unit = 10 ** Math.floor(Math.log10((most - least) / (MOST_TICK_STEPS - 1)));
  const steps = [1, 2, 5, 10].map((times) => unit * times);
  const step = steps.find((size) => (most - least) / size <= MOST_TICK_STEPS);
  const first = Math.floor(least / step - 0.05);
  const last = Math.ceil(most / step + 0.3);
  // `|| 0` turns −0 into 0.
  return Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step || 0);
}

/** Mean return against leaves. The search's scores are put on the scale of the test's returns. */
function chart({ curve, returns, leaves }) {
  const { agent, rules, random } = returns;
  const asReturn = (score) =>
    random.mean + Math.max(score, LOWEST_SCORE) * (agent.mean - random.mean);
  const points = curve.map((best) => ({ count: best.leaves, mean: asReturn(best.score) }));
  const means = points.map(({ mean }) => mean);
  const ticks = roundTicks([agent.mean, random.mean, rules.low, rules.high, ...means]);
  const topPower = Math.max(Math.ceil(Math.log2(leaves)), 2);
  const powers = [...Array(topPower + 1).keys()];
  const spoken = points.map(({ count, mean }) => `${count}: ${figure(mean)}`).join(", ");
  const svg = shape("svg", {
    class: "xw-chart",
    role: "img",
    "aria-label": `Mean return by number of rules: ${spoken}`,
  });

  function draw() {
    const [x, y] = axes(
      svg,
      { label: "Number of rules", ticks: powers, format: (power) => 2 ** power },
      { label: "Mean return", ticks, format: tickLabel },
    );
    const xOfCount = (count) => x(Math.log2(count));
    const level = (name, { mean }, labelPlace) => [
      shape("line", { class: "xw-level", x1: x(0), x2: x(topPower), y1: y(mean), y2: y(mean) }),
      shape("text", { ...labelPlace, y: y(mean) - 5 }, name),
    ];
    const pixels = points.map(({ count, mean }) => [xOfCount(count), y(mean)]);
    const chosen = xOfCount(leaves);
    svg.append(
      ...level("the agent", agent, { x: x(0) + 10 }),
      ...level("random play", random, { x: x(topPower), "text-anchor": "end" }),
      shape("polyline", { class: "xw-line", points: pixels.join(" ") }),
      ...pixels.map(([cx, cy]) => shape("circle", { class: "xw-dot", cx, cy, r: 3.5 })),
      shape("line", {
        class: "xw-whisker",
        x1: chosen,
        x2: chosen,
        y1: y(rules.low),
        y2: y(rules.high),
      }),
      shape("circle", { class: "xw-point", cx: chosen, cy: y(rules.mean), r: 5 }),
    );
  }
  new ResizeObserver(draw).observe(svg);
  return svg;
}

/** A bar for the agent's reliance on each input, and one for the rules', with their intervals. */
function relianceBars(reliance) {
  const size = (row) => Math.max(row.agent, row.rules) + (row.rare ? 1 : 0);
  const leading = [...reliance].sort((a, b) => size(b) - size(a)).slice(0, MOST_INPUTS);
  const longest = Math.max(...leading.flatMap((row) => [row.agent_high, row.rules_high]));
  const length = (share) => `${(100 * share) / longest}%`;
  function bar(row, player) {
    const [low, high] = [row[`${player}_low`], row[`${player}_high`]];
    const whisker = tag("u", { style: `left:${length(low)};width:${length(high - low)}` });
    const filled = tag("b", { style: `width:${length(row[player])}` });
    const track = tag("div", {}, filled, row[player] ? whisker : "");
    return tag("div", { class: `xw-reliance-${player}` }, track, percent(row[player]));
  }
  const rows = leading.flatMap((row) => [
    tag("span", {}, row.swatch ? colourChip(row.swatch) : "", row.feature),
    row.read || row.rules
      ? tag("div", {}, bar(row, "agent"), bar(row, "rules"))
      : tag("small", {}, "not read"),
  ]);
  const label = leading
    .map((row) => `${row.feature}: agent ${percent(row.agent)}, rules ${percent(row.rules)}`)
    .join("; ");
  return tag("div", { class: "xw-reliance", role: "img", "aria-label": label }, ...rows);
}

/** A frame round the part of the picture that a question is about. */
function litBox([left, top, right, bottom]) {
  const inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  return tag("div", { class: "xw-box", style: `inset:${inset}` });
}

/** One player's column. `show(frame)` returns the frame shown: its last, if it has ended. */
function player(title, episode, names) {
  const alt = `The task, as played by ${title.toLowerCase()}`;
  const picture = episode.pictures.length ? tag("img", { alt }) : "";
  const boxes = tag("div");
  const screen = tag("div", { class: "xw-screen" }, picture, boxes);
  const earned = tag("p");
  const doing = tag("p");
  const seen = tag("div", { class: "xw-seen" });
  const lastFrame = episode.steps.length - 1;

  function show(wantedFrame) {
    const frame = Math.min(wantedFrame, lastFrame);
    if (picture) picture.src = episode.pictures[frame];
    const when = frame === lastFrame ? `, ended at step ${episode.steps[frame] + 1}` : " so far";
    earned.textContent = `Return ${figure(episode.returns[frame])}${when}`;
    doing.replaceChildren("Action: ", tag("b", {}, episode.actions[frame]));
    seen.replaceChildren(
      ...names.flatMap((name, feature) => [
        tag("span", {}, name),
        tag("span", {}, figure(episode.features[frame][feature])),
      ]),
    );
    return frame;
  }
  return { element: tag("div", {}, tag("b", {}, title), screen, earned, seen, doing), boxes, show };
}

/** The agent beside its rules. `light` is given the rule in use at each frame. */
function replayPart(model, { rules, replay }, light) {
  const agentPlayer = player("The agent", replay.agent, replay.names);
  const rulesPlayer = player("The rules", replay.rules, replay.names);
  const active = tag("p", { class: "xw-do xw-lit xw-active" });
  const advice = tag("p", { class: "xw-note" });

  follow(model, ["frame"], () => {
    agentPlayer.show(model.get("frame"));
    const frame = rulesPlayer.show(model.get("frame"));
    const rule = replay.rules.rules[frame];
    const path = light(rule);
    const boxes = path.flatMap((node, depth) =>
      node.boxes ? [node.boxes[path[depth + 1] === node.yes ? "yes" : "no"]] : [],
    );
    rulesPlayer.boxes.replaceChildren(...boxes.map(litBox));
    active.replaceChildren(tag("b", {}, `Rule ${rule + 1}. `), rules[rule].text);
    const choice = replay.rules.advice[frame];
    advice.textContent = `In the rules' place, the agent would choose: ${choice}.`;
  });

  const agentLastsLonger = replay.agent.steps.at(-1) > replay.rules.steps.at(-1);
  const { steps } = agentLastsLonger ? replay.agent : replay.rules;
  const pace = MILLISECONDS_A_FRAME[steps.length < SHORT_EPISODE ? "short" : "long"];
  return part(
    "The agent beside its rules",
    `The first test episode. Both begin from the same start (seed ${replay.seed}).` +
      (replay.sees ? " Orange frames mark where the rule in use looks." : ""),
    scrubber(model, "frame", "Step", steps.length, (frame) => steps[frame] + 1, pace),
    tag(
      "div",
      { class: replay.sees ? "xw-players xw-sees" : "xw-players" },
      agentPlayer.element,
      rulesPlayer.element,
    ),
    advice,
    active,
  );
}

function render({ model, el }) {
  const data = model.get("data");
  const tree = drawTree(data.diagram, "The rules, as a tree");
  const parts = [
    part(
      "What each one reads",
      "How often spoiling an input changes the action, with a line for its 95% interval. " +
        "Blue: the agent. Orange: the rules.",
      relianceBars(data.reliance),
    ),
    part(
      "The rules, as a tree",
      "Start at the top, and follow the answers to an action. " +
        "Each rule shows the share of the agent's steps that it covers, and how often the agent agrees there. " +
        "Orange marks the rule in use in the replay below.",
      tree.element,
    ),
  ];
  parts.push(replayPart(model, data, tree.light));
  if (data.curve.length) {
    parts.push(
      part(
        "How many rules does it take?",
        "Blue: the best trees during the search, which flatters them. " +
          "Orange: the chosen tree on fresh episodes, with its 95% interval.",
        chart(data),
      ),
    );
  }
  el.append(tag("div", { class: "xw" }, ...parts));
}

export default { render };
