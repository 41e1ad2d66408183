const MOST_FEATURES = 12;
const figure = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: 3, useGrouping: false }).replace("-", "−");
const part = (title, note, ...children) =>
  tag(
    "div",
    { class: "xw-part" },
    tag("p", { class: "xw-title" }, title),
    tag("p", { class: "xw-note" }, note),
    ...children,
  );

/** The diagram, and the function that lights the way to a rule. */
function flow(diagram, rules) {
  const ways = [];
  const share = (own) => (own > 0 && own < 0.005 ? "<1%" : percent(own, 0));
  const size = (node) => (node ? size(node.yes) + size(node.no) : 1);
  function draw(node, answer, above, folded) {
    const own = rules.slice(ways.length, ways.length + size(node));
    const used = sum(own.map((rule) => rule.share));
    const fold = node && !folded && rules.length > 8 && used < 0.1;
    const box = node
      ? tag(
          "div",
          { class: "xw-ask" },
          `${node.question}\u00a0? `,
          fold ? tag("small", {}, `show ${own.length} rules · ${share(used)}`) : "",
        )
      : tag(
          "div",
          { class: "xw-do" },
          tag("b", {}, own[0].action),
          " ",
          tag("small", {}, `rule ${ways.length + 1} · ${share(used)}`),
        );
    if (!node) ways.push([...above, box]);
    const sides = node
      ? ["yes", "no"].map((side) => draw(node[side], side, [...above, box], folded || fold))
      : [];
    const line = tag(
      fold ? "summary" : "div",
      { class: "xw-answer" },
      answer && tag("i", {}, answer),
      box,
    );
    return tag(
      "div",
      { class: answer && "xw-branch" },
      ...(fold ? [tag("details", {}, line, ...sides)] : [line, ...sides]),
    );
  }
  const element = tag("div", { class: "xw-flow" }, draw(diagram, "", []));
  function light(rule) {
    for (const box of element.querySelectorAll(".xw-lit")) box.classList.remove("xw-lit");
    for (const box of ways[rule]) box.classList.add("xw-lit");
  }
  return [element, light];
}

/** Mean return against leaves. The search's scores are put on the scale of the test's returns. */
function chart({ curve, returns, leaves }) {
  const { agent, rules, random } = returns;
  const points = curve.map((own) => [
    own.leaves,
    random.mean + Math.max(own.score, -0.25) * (agent.mean - random.mean),
  ]);
  const values = [
    agent.mean,
    random.mean,
    rules.low,
    rules.high,
    ...points.map(([, value]) => value),
  ];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const unit = 10 ** Math.floor(Math.log10((most - least) / 4));
  const step = unit * [1, 2, 5, 10].find((times) => (most - least) / (unit * times) <= 5);
  const first = Math.floor(least / step - 0.05);
  const ticks = Array.from(
    { length: Math.ceil(most / step + 0.3) - first + 1 },
    (_, i) => (first + i) * step || 0,
  );
  const powers = [...Array(Math.max(Math.ceil(Math.log2(leaves)), 2) + 1).keys()];
  const svg = shape("svg", {
    class: "xw-chart",
    role: "img",
    "aria-label": `Mean return by number of rules: ${points.map(([n, value]) => `${n}: ${figure(value)}`).join(", ")}`,
  });
  new ResizeObserver(() => {
    const [x, y] = axes(
      svg,
      { label: "Number of rules", ticks: powers, format: (power) => 2 ** power },
      {
        label: "Mean return",
        ticks,
        format: (value) => (Math.abs(value) < 1000 ? figure(value) : `${figure(value / 1000)}k`),
      },
    );
    const at = (count) => x(Math.log2(count));
    for (const [name, own, side] of [
      ["the agent", agent, { x: x(0) + 10 }],
      ["random play", random, { x: x(powers.at(-1)), "text-anchor": "end" }],
    ]) {
      svg.append(
        shape("line", {
          class: "xw-level",
          x1: x(0),
          x2: x(powers.at(-1)),
          y1: y(own.mean),
          y2: y(own.mean),
        }),
        shape("text", { ...side, y: y(own.mean) - 5 }, name),
      );
    }
    svg.append(
      shape("polyline", {
        class: "xw-line",
        points: points.map(([n, value]) => [at(n), y(value)]).join(" "),
      }),
      ...points.map(([n, value]) =>
        shape("circle", { class: "xw-dot", cx: at(n), cy: y(value), r: 3.5 }),
      ),
      shape("line", {
        class: "xw-whisker",
        x1: at(leaves),
        x2: at(leaves),
        y1: y(rules.low),
        y2: y(rules.high),
      }),
      shape("circle", { class: "xw-point", cx: at(leaves), cy: y(rules.mean), r: 5 }),
    );
  }).observe(svg);
  return svg;
}

/** One player's column, and the function that shows a frame in it. */
function player(title, own, names, asked) {
  const picture = own.pictures.length
    ? tag("img", { alt: `The task, as played by ${title.toLowerCase()}` })
    : "";
  const [earned, doing, seen] = [tag("p"), tag("p"), tag("div", { class: "xw-seen" })];
  function show(frame) {
    const at = Math.min(frame, own.steps.length - 1);
    if (picture) picture.src = own.pictures[at];
    earned.textContent = `Return ${figure(own.returns[at])}${at === own.steps.length - 1 ? `, ended at step ${own.steps[at] + 1}` : " so far"}`;
    doing.replaceChildren("Action: ", tag("b", {}, own.actions[at]));
    seen.replaceChildren(
      ...asked.flatMap((place) => [
        tag("span", {}, names[place]),
        tag("span", {}, figure(own.features[at][place])),
      ]),
    );
    return at;
  }
  return [tag("div", {}, tag("b", {}, title), picture, earned, seen, doing), show];
}

function render({ model, el }) {
  const data = model.get("data");
  const { rules, replay } = data;
  const [tree, light] = flow(data.diagram, rules);
  const asked = [...replay.names.keys()]
    .filter((place) => rules.some((rule) => rule.text.includes(replay.names[place])))
    .slice(0, MOST_FEATURES);
  const [left, showAgent] = player("The agent", replay.agent, replay.names, asked);
  const [right, showRules] = player("The rules", replay.rules, replay.names, asked);
  const { steps } =
    replay.agent.steps.at(-1) > replay.rules.steps.at(-1) ? replay.agent : replay.rules;
  const [active, remark] = [
    tag("p", { class: "xw-do xw-lit xw-active" }),
    tag("p", { class: "xw-note" }),
  ];
  follow(model, ["frame"], () => {
    showAgent(model.get("frame"));
    const at = showRules(model.get("frame"));
    const rule = replay.rules.rules[at];
    light(rule);
    active.replaceChildren(tag("b", {}, `Rule ${rule + 1}. `), rules[rule].text);
    remark.textContent = `In the rules' place, the agent would choose: ${replay.rules.advice[at]}.`;
  });
  const controls = scrubber(
    model,
    "frame",
    "Step",
    steps.length,
    (frame) => steps[frame] + 1,
    steps.length < 30 ? 400 : 120,
  );
  el.append(
    tag(
      "div",
      { class: "xw" },
      part(
        "The rules, as a tree",
        "Start at the top, and follow the answers to an action. Each rule shows the share of the agent's steps that it covers. Orange marks the rule in use in the replay below.",
        tree,
      ),
      data.curve.length
        ? part(
            "How many rules does it take?",
            "Blue: the best trees during the search, which flatters them. Orange: the chosen tree on fresh episodes, with its 95% interval.",
            chart(data),
          )
        : "",
      part(
        "The agent beside its rules",
        `The first test episode. Both begin from the same start (seed ${replay.seed}).`,
        controls,
        tag("div", { class: "xw-players" }, left, right),
        remark,
        active,
      ),
    ),
  );
}

export default { render };
