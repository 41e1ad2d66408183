// Chapter 4's lab: two taxis on one trip, what each step pays them, and a bonus to drag.

const WAYS = { bonus: "As a bonus", potential: "As a potential" };
const IN_TAXI = 4;
const STEPS_A_SECOND = 4;
const LEDGER = { steps: 24, lowest: -12, highest: 21 }; // The bars' scale, in points.

const signed = (points) =>
  points.toLocaleString("en", { signDisplay: "exceptZero" }).replace("-", "−");
const middle = ([row, column]) => [column + 0.5, row + 0.5];

function moveTo(piece, place) {
  const [x, y] = middle(place);
  piece.style.translate = `${x}px ${y}px`;
}

const person = (attributes) =>
  shape(
    "g",
    attributes,
    shape("circle", { cy: -0.13, r: 0.1 }),
    shape("path", { d: "M-.16 .22V.13A.16 .14 0 0 1 .16 .13V.22Z" }),
  );

function streets({ side, stands, walls }) {
  const block = (row, column, kind) =>
    shape("rect", { class: kind, x: column, y: row, width: 1, height: 1 });
  const cells = [...Array(side * side).keys()];
  return [
    ...cells.map((cell) => block(Math.floor(cell / side), cell % side, "cab-street")),
    ...Object.values(stands).map(([row, column]) => block(row, column, "cab-stand")),
    ...walls.map(([row, column]) =>
      shape("path", { class: "cab-wall", d: `M${column + 1} ${row}v1` }),
    ),
  ];
}

/** Lets the reader move the taxi anywhere, and the passenger and the flag from stand to stand. */
function movable(map, lab, label) {
  const { side, stands } = lab.scenery;
  const standCells = Object.values(stands).map(([row, column]) => row * side + column);
  const others = { passenger: "destination", destination: "passenger" };
  const pieceAt = (cell) =>
    Object.keys(others).find((piece) => standCells[lab.controls[piece]] === cell);
  function put(piece, cell) {
    const stand = standCells.indexOf(cell);
    if (piece === "cell") lab.set({ cell });
    else if (stand >= 0 && stand !== lab.controls[others[piece]]) lab.set({ [piece]: stand });
  }
  let held = "cell";
  const keys = { p: "passenger", f: "destination", t: "cell" };
  return paintable(map, {
    rows: side,
    columns: side,
    label: `${label}. T puts the taxi here. On a stand, P puts the passenger and F the flag.`,
    paint(cell, first) {
      if (first) held = pieceAt(cell) ?? "cell";
      put(held, cell);
    },
    describe: (cell) => pieceAt(cell) ?? (standCells.includes(cell) ? "stand" : "street"),
    onKey: (key, cell) => keys[key] && put(keys[key], cell),
  });
}

function drawLedger(svg, pay) {
  const bar = (points, step) => {
    const height = clamp(points, LEDGER.lowest, LEDGER.highest);
    return shape("rect", {
      class: points > 0 ? "cab-gain" : "cab-loss",
      x: step + 0.1,
      width: 0.8,
      y: -Math.max(height, 0),
      height: Math.abs(height),
    });
  };
  svg.replaceChildren(...pay.map(bar));
}

/** One taxi's map and accounts. `show` draws its trip after so many steps, or at its end. */
function taxiPanel(way, lab) {
  const { side } = lab.scenery;
  const stands = Object.values(lab.scenery.stands);
  const route = shape("polyline", { class: "cab-route" });
  const flag = shape("path", { class: "cab-flag", d: "M-.3 .36V-.4L.3-.22-.3-.04" });
  const waiting = person({ class: "cab-person", transform: "scale(1.3)" });
  const passenger = shape("g", {}, waiting);
  const rider = person({ class: "cab-person", transform: "translate(0 -.1) scale(.9)" });
  const loop = shape("path", {
    class: "cab-loop",
    d: "M.3-.3A.43 .43 0 1 0 .43 0M.3-.3V-.47M.3-.3H.12",
  });
  const taxi = shape(
    "g",
    { class: "cab-taxi" },
    loop,
    rider,
    shape("rect", { class: "cab-body", x: -0.32, y: 0.06, width: 0.64, height: 0.22, rx: 0.07 }),
    ...[-0.18, 0.18].map((cx) => shape("circle", { class: "cab-wheel", cx, cy: 0.3, r: 0.07 })),
  );
  const home = shape("circle", { class: "cab-home", r: 0.12 });
  const map = shape(
    "svg",
    { viewBox: `0 0 ${side} ${side}`, role: "img", "aria-label": "The town, and the taxi's route" },
    ...streets(lab.scenery),
    shape("g", { class: "xl-result" }, route),
    home,
    flag,
    passenger,
    taxi,
  );
  const ledger = shape("svg", {
    class: "cab-ledger",
    viewBox: `0 ${-LEDGER.highest} ${LEDGER.steps} ${LEDGER.highest - LEDGER.lowest}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "The pay for each step",
  });
  const news = tag("p", { class: "cab-news" });
  const totals = tag("p", { class: "xw-note" });
  const accounts = tag(
    "div",
    { class: "xl-result" },
    news,
    ledger,
    tag("p", { class: "xw-note" }, `Pay, steps 1 to ${LEDGER.steps}`),
    totals,
  );

  function showPieces([row, column, whereabouts]) {
    moveTo(taxi, [row, column]);
    rider.style.visibility = whereabouts === IN_TAXI ? "visible" : "hidden";
    // While they ride, a ghost marks the stand that they can be dragged from.
    passenger.style.opacity = whereabouts === IN_TAXI ? 0.25 : 1;
    moveTo(passenger, stands[whereabouts] ?? stands[lab.controls.passenger]);
  }
  function showStart(controls) {
    const start = [Math.floor(controls.cell / side), controls.cell % side];
    if (!stands[controls.passenger] || !stands[controls.destination]) return; // A damaged link.
    moveTo(home, start);
    moveTo(flag, stands[controls.destination]);
    showPieces([...start, controls.passenger]);
  }
  function show(trip, steps = Infinity) {
    const isOver = steps > trip.pay.length;
    route.setAttribute(
      "points",
      trip.places
        .slice(0, steps + 1)
        .map(middle)
        .join(" "),
    );
    drawLedger(ledger, trip.pay.slice(0, steps));
    loop.style.visibility = isOver && !trip.delivered ? "visible" : "hidden";
    totals.replaceChildren(
      tag("span", {}, "Total pay: ", tag("b", {}, signed(trip.paid))),
      tag("span", {}, "Real points: ", tag("b", {}, signed(trip.real))),
    );
    if (isOver && trip.delivered) {
      showPieces([...trip.last_place.slice(0, 2), IN_TAXI]);
      news.textContent = `Delivered: step ${trip.steps}`;
    } else if (isOver) {
      showPieces(trip.last_place);
      news.textContent = "Never delivered";
    } else {
      showPieces(trip.places[steps]);
      const last = steps - 1;
      news.textContent = steps ? `${trip.actions[last]}: ${signed(trip.pay[last])}` : "Start";
    }
  }
  const title = tag("p", { class: "cab-title" }, WAYS[way]);
  const surface = movable(map, lab, WAYS[way]);
  return {
    element: tag("div", { class: `cab-${way}` }, title, surface, accounts),
    show,
    showStart,
  };
}

/** Each taxi's real points against the size of the bonus, which can be dragged along it. */
function returnsChart(lab) {
  const ticks = [-200, -150, -100, -50, 0, 50];
  const svg = shape("svg", {
    class: "xw-chart cab-chart",
    role: "img",
    "aria-label": "Each taxi's real points, for each size of the pay for a pick-up",
  });
  const handle = shape(
    "g",
    { class: "cab-handle" },
    shape("line", { y1: 10, y2: 152 }),
    shape("rect", { x: -17, y: 72, width: 34, height: 22, rx: 11 }),
    shape("path", { d: "M-4 78l-6 5 6 5ZM4 78l6 5-6 5Z" }),
  );
  const marks = shape("g", { class: "xl-result" });
  const tried = new Set(); // Only these sizes are drawn, so that the chart gives nothing away.
  let shown = null;

  function marksOf(way) {
    const { x, y, sizes, returns } = shown;
    const places = sizes
      .map((size, number) => ({ size, points: Math.max(returns[way][number], ticks[0]) }))
      .filter(({ size }) => tried.has(size))
      .map(({ size, points }) => [x(size), y(points)]);
    const r = way === "bonus" ? 3.5 : 6; // One shows inside the other where they agree.
    const dots = places.map(([cx, cy]) => shape("circle", { cx, cy, r }));
    return shape("g", { class: `cab-${way}` }, ...dots);
  }
  function showTried() {
    tried.add(lab.controls.size);
    if (!shown) return;
    handle.style.translate = `${shown.x(lab.controls.size)}px`;
    marks.replaceChildren(marksOf("potential"), marksOf("bonus"));
  }
  onDrag(svg, (across) => {
    const { x, sizes } = shown;
    const distances = sizes.map((size) => Math.abs(x(size) - across * svg.clientWidth));
    lab.set({ size: sizes[distances.indexOf(Math.min(...distances))] });
  });
  svg.style.touchAction = "pan-y";
  lab.onControls(showTried);
  lab.onResult(({ sizes, returns }) => {
    const [x, y] = axes(
      svg,
      { label: "Pay for a pick-up", ticks: sizes.filter((size) => size % 2 === 0) },
      { label: "Real points", ticks, format: signed },
    );
    shown = { x, y, sizes, returns };
    svg.append(handle, marks);
    showTried();
  });
  return svg;
}

function draw(stage, lab) {
  const panels = Object.keys(WAYS).map((way) => ({ way, ...taxiPanel(way, lab) }));
  const play = animator();
  let trips = null;
  let routes = null;
  const show = (steps) => panels.forEach((panel) => panel.show(trips[panel.way], steps));
  function drive() {
    const longest = Math.max(...panels.map(({ way }) => trips[way].pay.length));
    play(longest + 2, STEPS_A_SECOND, show); // The start, each step, and the end.
  }

  stage.append(
    tag("div", { class: "cab-towns" }, ...panels.map((panel) => panel.element)),
    tag(
      "div",
      { class: "cab-controls" },
      lab.control("size"),
      button("Drive again", drive, { class: "xl-button xl-primary" }),
    ),
    lab.sentence,
    tag(
      "p",
      { class: "xw-note xw-key" },
      ...Object.entries(WAYS).map(([way, text]) =>
        tag("span", {}, tag("i", { class: `cab-key cab-${way}` }), text),
      ),
    ),
    returnsChart(lab),
    tag(
      "p",
      { class: "xw-note" },
      `Drag along the chart: each pay that you try leaves its dots. Real points leave out the pay for pick-ups, and a trip is cut off after ${lab.scenery.limit} steps. On a map, click where the taxi should start, or drag the passenger or the flag to another shaded stand.`,
      tag("span", { class: "xl-keys" }, " Keys: the arrows, then T, P or F."),
    ),
  );

  lab.onControls((controls) => {
    play.stop();
    for (const panel of panels) panel.showStart(controls);
  });
  lab.onResult((result) => {
    play.stop();
    trips = result.trips;
    const before = routes;
    routes = JSON.stringify(panels.map(({ way }) => trips[way].places));
    if (before && before !== routes) drive();
    else show();
  });
  lab.onReplay(drive);
}

export default labWidget(draw);
