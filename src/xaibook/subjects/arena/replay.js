const VIEWS = ["Camera", "Class mask", "From above"];

function chances(branch, actions, shares, taken) {
  const rows = actions.flatMap((action, i) => {
    const colour = i === taken ? "--xw-alert" : "--xw-accent";
    return [
      tag("span", { class: i === taken ? "xw-taken" : "" }, action),
      tag(
        "div",
        { class: "xw-bar" },
        tag("div", { style: `width:${100 * shares[i]}%;background:var(${colour})` }),
      ),
      tag("span", {}, percent(shares[i], 0)),
    ];
  });
  return tag("div", { class: "xw-chances" }, tag("b", {}, branch), ...rows);
}

function render({ model, el }) {
  const data = model.get("data");
  const names = Object.keys(data.agents);
  const pictures = VIEWS.map((alt) => tag("img", { alt }));
  const branches = tag("div", { class: "xw-row" });
  const note = tag("p", { class: "xw-note" });
  const controls = tag(
    "div",
    { class: "xw-row" },
    scrubber(
      model,
      "decision",
      "Decision",
      data.decisions,
      (i) => `${i + 1} of ${data.decisions}`,
      160,
    ),
  );
  if (names.length > 1) {
    const choices = Object.fromEntries(names.map((name) => [name, name]));
    controls.prepend(menu(model, "agent", "Who plays", choices));
  }
  const views = pictures.map((picture, i) =>
    tag("figure", {}, picture, tag("figcaption", {}, VIEWS[i])),
  );
  el.append(
    tag(
      "div",
      { class: "xw" },
      controls,
      tag("div", { class: "xw-views" }, ...views),
      swatches(data.classes, data.colours),
      branches,
      note,
    ),
  );

  follow(model, ["agent", "decision"], () => {
    const agent = data.agents[model.get("agent")];
    const now = model.get("decision");
    pictures.forEach((picture, i) => (picture.src = agent.views[i][now]));
    branches.replaceChildren(
      ...Object.entries(data.actions).map(([name, actions], b) =>
        chances(name, actions, agent.chances[b][now], agent.taken[now][b]),
      ),
    );
    note.textContent = `Episode ${agent.episodes[now] + 1}. Coins so far: ${agent.coins[now]}. A bar is an action's chance; the one in bold was drawn.`;
  });
}

export default { render };
