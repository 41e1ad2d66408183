// Chapter 2's lab: a room to paint, the start's chance through training, and three maps.

const SIDE = 7;
const CELLS = [...Array(SIDE * SIDE).keys()];
const MARKS = { "#": "Wall", O: "Black hole", ".": "Floor", S: "Start", 1: "Goal" };
const TURNS = [0, 180, 270, 90]; // Of an arrow that points up, for up, down, left and right.
const MAPS = { memory: "Memory says", exact: "Exact chance", frozen: "Frozen counts" };

const centre = (cell) => `translate(${(cell % SIDE) + 0.5} ${Math.floor(cell / SIDE) + 0.5})`;
const board = (label) =>
  shape("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, role: "img", "aria-label": label });
const square = (attributes) =>
  shape("rect", { x: -0.5, y: -0.5, width: 1, height: 1, ...attributes });
const letter = (text, kind) => shape("text", { class: kind, y: 0.03 }, text);

function furniture(mark) {
  if (mark === "#") return [square({ class: "room-wall" })];
  if (mark === "O") return [shape("circle", { class: "room-hole", r: 0.33 })];
  if (mark === "1") return [square({ class: "room-goal" }), letter("★", "room-star")];
  return [];
}

function drawRoom(layer, marks) {
  const tile = (cell) =>
    shape(
      "g",
      { transform: centre(cell) },
      square({ class: marks[cell] === "S" ? "room-start" : "room-floor" }),
      ...furniture(marks[cell]),
    );
  layer.replaceChildren(...CELLS.map(tile));
}

function drawArrows(layer, moment) {
  const arrow = (cell) =>
    shape("path", {
      class: "room-arrow",
      d: "M0 .2V-.2M-.13-.06 0-.2 .13-.06",
      transform: `${centre(cell)} rotate(${TURNS[moment.arrows[cell]]})`,
    });
  layer.replaceChildren(...CELLS.filter((cell) => moment.exact[cell] !== null).map(arrow));
}

function drawMap(svg, marks, chances) {
  function tile(cell) {
    const chance = chances?.[cell] ?? null;
    const parts = [square({ class: "room-floor" }), ...furniture(marks[cell])];
    if (chance !== null) {
      parts.push(square({ class: "room-chance", "fill-opacity": 0.04 + 0.96 * chance }));
      parts.push(
        letter(Math.round(100 * chance), chance > 0.6 ? "room-figure room-light" : "room-figure"),
      );
    }
    if (marks[cell] === "S") parts.push(square({ class: "room-outline", transform: "scale(.92)" }));
    return shape("g", { transform: centre(cell) }, ...parts);
  }
  svg.replaceChildren(...CELLS.map(tile));
}

function drawChart(svg, result, last) {
  const total = result.history.at(-1).episodes;
  const [x, y] = axes(
    svg,
    { label: "Episodes of training", ticks: [0, total / 2, total] },
    { label: "Chance from the start", ticks: [0, 0.5, 1], format: (share) => percent(share, 0) },
  );
  for (const name of ["exact", "memory"]) {
    const known = result.history
      .slice(0, last + 1)
      .filter((moment) => moment[name][result.start] !== null);
    const points = known.map((moment) => `${x(moment.episodes)},${y(moment[name][result.start])}`);
    svg.append(shape("polyline", { class: `xw-line room-${name}`, points: points.join(" ") }));
  }
  if (last === result.history.length - 1) {
    svg.append(
      shape("circle", { class: "room-frozen", cx: x(total), cy: y(result.at_start.frozen), r: 6 }),
    );
  }
}

/** The room after a stroke of the brush. The start and the goal move, and are never painted over. */
function painted(room, cell, mark) {
  const marks = [...room.join("")];
  if ("S1".includes(marks[cell])) return room;
  if ("S1".includes(mark)) marks[marks.indexOf(mark)] = ".";
  marks[cell] = mark;
  return marks.join("").match(new RegExp(`.{${SIDE}}`, "g"));
}

function draw(stage, lab) {
  const room = board("The room, with the trained agent's move in each cell");
  const floor = shape("g");
  const arrows = shape("g", { class: "xl-result" });
  const ship = shape(
    "g",
    { class: "room-ship" },
    shape("circle", { r: 0.27 }),
    letter("S", "room-star"),
  );
  room.append(floor, arrows, ship);
  const marks = () => lab.controls.room.join("");
  const moveShip = (cell) =>
    (ship.style.translate = `${(cell % SIDE) + 0.5}px ${Math.floor(cell / SIDE) + 0.5}px`);

  let brush = "O";
  let stroke = brush;
  const brushes = chips("Brush", { O: MARKS.O, "#": MARKS["#"], ".": "Erase" }, (mark) => {
    brush = mark;
    brushes.press(mark);
  });
  brushes.press(brush);
  function paint(cell, first) {
    const under = marks()[cell];
    if (first && "S1".includes(under)) stroke = under;
    else if (first) stroke = under === brush ? "." : brush;
    if ("S1".includes(stroke) && under !== ".") return;
    lab.set({ room: painted(lab.controls.room, cell, stroke) });
  }
  // The keyboard has no drag, so S and G put the start and the goal under its cursor.
  const describe = (cell) => MARKS[marks()[cell]];
  const keys = { s: "S", g: "1" };
  const onKey = (key, cell) =>
    keys[key] && lab.set({ room: painted(lab.controls.room, cell, keys[key]) });
  const label = "The room. S puts the start here, and G the goal.";
  const surface = paintable(room, { rows: SIDE, columns: SIDE, label, paint, describe, onKey });

  const chart = shape("svg", {
    class: "xw-chart xl-result",
    role: "img",
    "aria-label": "The start's chance through training",
  });
  const key = tag(
    "p",
    { class: "xw-note xw-key" },
    ...Object.entries(MAPS).map(([name, text]) =>
      tag("span", {}, tag("i", { class: `room-${name}` }), text),
    ),
  );
  const maps = Object.fromEntries(
    Object.entries(MAPS).map(([name, text]) => [name, board(`${text}, in each cell`)]),
  );
  const trainAgain = button(
    "Train a new agent",
    () => {
      lab.replayNext();
      lab.set({ seed: lab.controls.seed + 1 });
    },
    { class: "xl-button xl-primary" },
  );

  stage.append(
    tag(
      "div",
      { class: "room-top" },
      tag(
        "div",
        {},
        brushes.element,
        surface,
        tag("p", { class: "xw-note" }, "Paint the room, or drag the start (S) or the star."),
      ),
      tag("div", {}, key, chart, trainAgain),
    ),
    tag(
      "div",
      { class: "xw-row room-sliders" },
      ...["epsilon", "slip", "episodes"].map(lab.control),
    ),
    lab.sentence,
    tag(
      "div",
      { class: "room-maps xl-result" },
      ...Object.entries(MAPS).map(([name, text]) => captioned(maps[name], text)),
    ),
    tag(
      "p",
      { class: "xw-note" },
      "If the agent follows its arrows from this cell, will it reach the star? Bluer is likelier, and figures are in per cent. An unshaded cell has no answer.",
    ),
  );

  const play = animator();
  let shown = null;
  function showMoment(number) {
    const { result, controls } = shown;
    const moment = result.history[number];
    const isLast = number === result.history.length - 1;
    drawArrows(arrows, moment);
    drawChart(chart, result, number);
    const chances = { ...moment, frozen: isLast ? result.frozen : null };
    for (const [name, svg] of Object.entries(maps))
      drawMap(svg, controls.room.join(""), chances[name]);
  }
  lab.onControls(() => {
    play.stop();
    if (shown) showMoment(shown.result.history.length - 1);
    drawRoom(floor, marks());
    moveShip(marks().indexOf("S"));
  });
  lab.onResult((result, controls) => {
    play.stop();
    shown = { result, controls };
    showMoment(result.history.length - 1);
    moveShip(marks().indexOf("S"));
  });
  lab.onReplay(() => {
    const { history, flight, start } = shown.result;
    const route = [...flight, ...Array(4).fill(flight.at(-1)), start];
    play(history.length + route.length, 10, (frame) => {
      showMoment(Math.min(frame, history.length - 1));
      moveShip(route[frame - history.length] ?? start);
    });
  });
}

export default labWidget(draw);
