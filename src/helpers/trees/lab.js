// Chapter 1's lab: two arenas from above, what each driver sees, and three rules to edit.

const FRAMES_A_SECOND = 20;
const FRAMES_A_DECISION = 2; // The agent decides ten times a second, so this plays in real time.
const FIELDS = ["thing", "region", "threshold", "ifYes", "ifNo"];
const ENDINGS = { collected: "got the coin", strayed: "strayed", running: "ran out of time" };
const KEY_STEP = 0.5;
const MARGIN = 2.5; // How far the plan shows beyond where a thing can be placed.

const onPlan = ([x, z]) => `translate(${x} ${-z})`;

function dropDown(label, options, choose) {
  const items = options.map((option) => tag("option", {}, option));
  const select = tag("select", { "aria-label": label }, ...items);
  select.addEventListener("change", () => choose(select.value));
  return select;
}

/** The floor from above. Its start and its coin can be dragged, or moved with the arrow keys. */
function floorPlan(lab, driver, preview) {
  const { bounds, reach } = lab.scenery;
  const half = reach + MARGIN;
  const [ground, platform, gold] = ["ground", "platform", "coin"].map(
    (thing) => `rgb(${lab.scenery.things[thing]})`,
  );
  const trails = shape("g", { class: "xl-result" });
  const body = shape(
    "g",
    { class: "drive-body xl-result" },
    shape("path", { class: "drive-sight", d: "M0 0-2.6-2.6A3.68 3.68 0 0 1 2.6-2.6Z" }),
    shape("circle", { r: 0.55 }),
  );
  const handle = (name, ...parts) =>
    shape(
      "g",
      { class: "drive-handle", role: "application", "aria-label": `The ${name}. Arrows move it.` },
      shape("circle", { class: "drive-grip", r: 1.7 }),
      ...parts,
      shape("text", { y: 2 }, name),
    );
  const handles = {
    agent: handle("start", shape("circle", { class: "drive-start", r: 0.8 })),
    coin: handle(
      "coin",
      shape("rect", { x: -0.5, y: -0.5, width: 1, height: 1, fill: platform }),
      shape("circle", { r: 0.36, fill: gold }),
    ),
  };
  const svg = shape(
    "svg",
    {
      class: "drive-plan",
      viewBox: `${-half} ${-half} ${2 * half} ${2 * half}`,
      role: "group",
      "aria-label": `The ${driver}, from above`,
    },
    shape("circle", { r: bounds, fill: ground, "fill-opacity": 0.3 }),
    trails,
    handles.agent,
    handles.coin,
    body,
  );

  // Driving takes a moment, so a drag is sent to Python only when it ends.
  const snap = (value) => Math.round(10 * clamp(value, -reach, reach)) / 10;
  for (const [name, element] of Object.entries(handles)) {
    let dragged = null;
    const move = (place) => lab.set({ [name]: place });
    const follow = (across, down, first) => {
      if (first) return;
      dragged = [snap((2 * across - 1) * half), snap((1 - 2 * down) * half)];
      preview({ ...lab.controls, [name]: dragged });
    };
    onDrag(element, follow, svg);
    element.addEventListener("lostpointercapture", () => {
      if (dragged) move(dragged);
      dragged = null;
    });
    onArrows(element, (across, down) => {
      const [x, z] = lab.controls[name];
      move([snap(x + KEY_STEP * across), snap(z - KEY_STEP * down)]);
    });
  }

  function place(controls) {
    for (const [name, element] of Object.entries(handles)) {
      element.setAttribute("transform", onPlan([0, 1].map((axis) => +controls[name][axis] || 0)));
    }
  }
  function drawTrails(paths, watched) {
    const trail = (path, episode) => {
      const points = path.map(([x, , z]) => `${x},${-z}`);
      const kind = episode === watched ? "drive-trail drive-watched" : "drive-trail";
      return shape("polyline", { class: kind, points: points.join(" ") });
    };
    trails.replaceChildren(...paths.map(trail));
  }
  function moveBody(path, time) {
    const [from, to] = [Math.floor(time), Math.ceil(time)].map((step) => path[step] ?? path.at(-1));
    const [x, height, z, yaw] = from.map((value, i) => value + (to[i] - value) * (time % 1));
    const turned = `rotate(${(180 * yaw) / Math.PI})`;
    body.setAttribute("transform", `${onPlan([x, z])} ${turned}`);
    body.lastChild.setAttribute("r", 0.55 + 0.25 * height); // A jump brings it nearer to us.
  }
  return { svg, place, drawTrails, moveBody };
}

function ruleEditor(lab, branch, number) {
  const { actions, things, regions } = lab.scenery;
  const edit = (field) => (value) => {
    const rule = lab.controls.rules[number].with(FIELDS.indexOf(field), value);
    lab.set({ rules: lab.controls.rules.with(number, rule) });
  };
  const slider = { type: "range", min: 0, max: 1, step: 0.01, "aria-label": `${branch}: share` };
  const inputs = {
    thing: dropDown(`${branch}: thing`, Object.keys(things), edit("thing")),
    region: dropDown(`${branch}: region`, regions, edit("region")),
    threshold: tag("input", slider),
    ifYes: dropDown(`${branch}: if so`, actions[branch], edit("ifYes")),
    ifNo: dropDown(`${branch}: if not`, actions[branch], edit("ifNo")),
  };
  const share = tag("b");
  function showShare() {
    share.textContent = percent(inputs.threshold.valueAsNumber, 0);
    inputs.threshold.setAttribute("aria-valuetext", share.textContent);
  }
  inputs.threshold.addEventListener("input", showShare);
  inputs.threshold.addEventListener("change", () =>
    edit("threshold")(inputs.threshold.valueAsNumber),
  );
  lab.onControls(({ rules }) => {
    FIELDS.forEach((field, i) => (inputs[field].value = rules[number]?.[i]));
    showShare();
  });
  const agreement = tag("span", { class: "xw-note xl-result" });
  lab.onResult((result) => {
    agreement.textContent = `agrees ${percent(result.agreement_by_branch[number], 0)}`;
  });
  const line = (...parts) => tag("div", {}, ...parts);
  const element = tag(
    "div",
    { class: "drive-rule", role: "group", "aria-label": `The ${branch} rule` },
    line(tag("b", {}, `The ${branch} rule`), agreement),
    line("If", inputs.thing, "in", inputs.region),
    line("fills over", share, inputs.threshold),
    line("then", inputs.ifYes, "else", inputs.ifNo),
  );
  function light(action) {
    for (const select of [inputs.ifYes, inputs.ifNo]) {
      select.classList.toggle("drive-answer", select.value === action);
    }
  }
  return { element, light };
}

/** The nine regions, to lay over the rules' view. Those that a rule asks about are named. */
function regionGrid(lab) {
  const cells = lab.scenery.regions.map(() => tag("span"));
  const initials = (name) => name.replace(/[a-z]/g, "");
  lab.onResult((result, { rules }) => {
    lab.scenery.regions.forEach((name, i) => {
      const asked = rules.some((rule) => rule[FIELDS.indexOf("region")] === name);
      cells[i].className = asked ? "drive-asked" : "";
      cells[i].textContent = initials(name);
    });
  });
  return tag("div", { class: "drive-regions", "aria-hidden": "true" }, ...cells);
}

function drawHeat(canvas, heat, shades) {
  Object.assign(canvas, { width: heat[0].length, height: heat.length });
  const pen = canvas.getContext("2d");
  heat.forEach((weights, row) =>
    weights.forEach((weight, column) => {
      pen.fillStyle = `rgb(${shades[Math.round(weight * (shades.length - 1))]})`;
      pen.fillRect(column, row, 1, 1);
    }),
  );
}

function draw(stage, lab) {
  const branches = Object.keys(lab.scenery.actions);
  const play = animator();
  let result = null;
  let time = 0; // In decisions.

  function preview(controls) {
    for (const { plan } of Object.values(sides)) plan.place(controls);
  }
  const picture = (label) => tag("canvas", { role: "img", "aria-label": label });
  const side = (driver, seen) => ({
    plan: floorPlan(lab, driver, preview),
    view: picture(seen),
    score: tag("span", { class: "drive-score xl-result" }),
    doing: tag("p", { class: "drive-doing xl-result" }),
  });
  const sides = {
    network: side("network", "The network's camera"),
    rules: side("rules", "The mask that the rules see"),
  };
  const underHeat = picture("The camera, in grey");
  const heat = picture("The Grad-CAM map");
  const mapped = dropDown("The branch that Grad-CAM is for", branches, () => show(time));
  const editors = branches.map((branch, number) => ruleEditor(lab, branch, number));
  const clock = tag("input", { type: "range", min: 0, "aria-label": "Decision" });
  const counter = tag("span");

  function show(now) {
    time = now;
    const decision = Math.floor(time);
    const frameOf = ({ actions }) => Math.min(decision, actions.length - 1);
    const isOver = ({ actions }) => decision >= actions.length;
    for (const [name, { plan, view, doing }] of Object.entries(sides)) {
      const driver = result[name];
      plan.moveBody(driver.paths[result.watched], time);
      drawPixels(view, driver.view, frameOf(driver));
      const ending = ENDINGS[driver.outcomes[result.watched]];
      const [move, turn, jump] = driver.actions[frameOf(driver)];
      const turning = turn === "none" ? "no turn" : turn;
      doing.textContent = isOver(driver) ? ending : `${move}, ${turning}, ${jump}`;
    }
    const { network, rules } = result;
    drawPixels(underHeat, network.view, frameOf(network));
    drawHeat(heat, network.heat[mapped.selectedIndex][frameOf(network)], lab.scenery.heat);
    editors.forEach((editor, number) => editor.light(rules.actions[decision]?.[number]));
    clock.value = decision;
    counter.textContent = `Decision ${decision}`;
  }
  const lengths = () => [result.network.actions.length, result.rules.actions.length];
  // An episode's last view shows little, so the picture rests half-way through the shorter one.
  const rest = () => show(Math.floor(Math.min(...lengths()) / 2));
  function replay() {
    const end = Math.max(...lengths());
    const frames = end * FRAMES_A_DECISION + FRAMES_A_SECOND; // The end is held for a second.
    play(frames + 1, FRAMES_A_SECOND, (frame) => {
      if (frame === frames) rest();
      else show(Math.min(frame / FRAMES_A_DECISION, end));
    });
  }
  clock.addEventListener("input", () => {
    play.stop();
    show(clock.valueAsNumber);
  });

  const layered = (...layers) => tag("div", { class: "drive-layers xl-result" }, ...layers);
  function column(name, title, ...views) {
    const { plan, score, doing } = sides[name];
    const heading = tag("p", {}, tag("b", {}, title), score);
    const seen = tag("div", { class: "drive-views" }, ...views);
    return tag("div", { class: `drive-side drive-${name}` }, heading, plan.svg, doing, seen);
  }
  const again = button("Sample again", () => lab.set({ seed: lab.controls.seed + 1 }));
  const { things } = lab.scenery;
  underHeat.className = "drive-grey";
  heat.className = "drive-heat";
  stage.append(
    tag(
      "div",
      { class: "drive-sides" },
      column(
        "network",
        "The network",
        captioned(layered(sides.network.view), "Its camera"),
        captioned(layered(underHeat, heat), "Grad-CAM: ", mapped),
      ),
      column(
        "rules",
        "The rules",
        captioned(layered(sides.rules.view, regionGrid(lab)), "Their mask"),
        swatches(Object.keys(things), Object.values(things)),
      ),
    ),
    tag(
      "p",
      { class: "xw-note" },
      "Drag the coin or the start. Each line is an episode; you watch the bold one. Grad-CAM is yellow where it counts most. Orange outlines the regions that the rules ask about, and below, their present answers.",
    ),
    tag("div", { class: "drive-clock" }, button("Play", replay), clock, counter),
    lab.sentence,
    tag("div", { class: "drive-editors" }, ...editors.map((editor) => editor.element)),
    tag("div", { class: "xw-row" }, lab.control("painted_out"), lab.control("facing")),
    tag("div", { class: "xw-row" }, lab.control("sampled"), again),
  );

  lab.onControls((controls) => {
    preview(controls);
    again.disabled = !controls.sampled;
  });
  lab.onResult((latest) => {
    if (latest === result) return; // Only the width has changed.
    play.stop();
    if (result) lab.replayNext(); // Every change makes a new drive to watch.
    result = latest;
    clock.max = Math.max(...lengths());
    for (const [name, { plan, score }] of Object.entries(sides)) {
      plan.drawTrails(result[name].paths, result.watched);
      score.textContent = `${result[name].wins} of ${result[name].paths.length} won`;
    }
    rest();
  });
  lab.onReplay(replay);
}

export default labWidget(draw);
