// Chapter 3's lab: a board of kernels to cut, a close look at one, and the accuracy that is left.

const SIDE = 16;
const KERNELS = [...Array(SIDE * SIDE).keys()];
const HANDFUL = 16; // Kernels that a button cuts.
const MAP_SIDE = 5;

function signPicture(scenery, label) {
  const name = scenery.names[label];
  const canvas = tag("canvas", { role: "img", "aria-label": name, title: name });
  drawPixels(canvas, scenery.pictures, label);
  return canvas;
}

/** A kernel's feature map, shaded by how often it peaks at each place. The edge is orange. */
function peakMap(counts) {
  const most = Math.max(...counts);
  const isInside = (line) => line > 0 && line < MAP_SIDE - 1;
  function place(count, number) {
    const x = number % MAP_SIDE;
    const y = Math.floor(number / MAP_SIDE);
    const kind = isInside(x) && isInside(y) ? "kernel-centre" : "kernel-edge";
    const opacity = 0.08 + (0.92 * count) / most;
    return shape("rect", { class: kind, x, y, width: 0.94, height: 0.94, opacity });
  }
  const viewBox = `0 0 ${MAP_SIDE} ${MAP_SIDE}`;
  return shape("svg", { viewBox, "aria-hidden": true }, ...counts.map(place));
}

function closeLook(scenery, kernel, vagueness) {
  const favourites = scenery.favourites[kernel].map((label) => signPicture(scenery, label));
  return [
    captioned(tag("div", {}, ...favourites), "The outlined kernel responds most to these"),
    captioned(
      tag("div", {}, peakMap(scenery.peaks[kernel])),
      "Where it peaks (orange is the edge). Vagueness: ",
      tag("b", {}, percent(vagueness, 0)),
    ),
  ];
}

/** The reader's line is drawn as far as `cuts`, so that it can grow. */
function drawChart(svg, result, cuts) {
  const [x, y] = axes(
    svg,
    { label: "Kernels cut", ticks: [0, 64, 128, 192, 256] },
    { label: "Accuracy", ticks: [0, 0.25, 0.5, 0.75, 1], format: (share) => percent(share, 0) },
  );
  const points = (values) => values.map((value, i) => `${x(result.counts[i])},${y(value)}`);
  const line = (kind, values) =>
    shape("polyline", { class: `xw-line ${kind}`, points: points(values).join(" ") });
  const band = [...points(result.highest), ...points(result.lowest).reverse()];
  const yours = result.yours.filter((_, i) => result.counts[i] <= cuts);
  const last = yours.length - 1;
  const dot = (kind, value, r) =>
    shape("circle", { class: kind, cx: x(result.counts[last]), cy: y(value), r });
  svg.append(
    shape("polygon", { class: "xw-band", points: band.join(" ") }),
    line("kernel-paper", result.paper),
    line("kernel-yours", yours),
    dot("kernel-centre", yours[last], 6),
    dot("kernel-edge", result.paper[last], 4),
  );
}

function victims(scenery, hardestHit) {
  if (!hardestHit.length) return [tag("p", { class: "xw-note" }, "No class has lost anything.")];
  return hardestHit.map(({ label, images, was, now }) =>
    captioned(
      signPicture(scenery, label),
      `${was} → `,
      tag("b", {}, now),
      tag("br"),
      `of ${images}`,
    ),
  );
}

function draw(stage, lab) {
  const { scenery } = lab;
  const favourite = (kernel) => scenery.favourites[kernel][0];
  const tiles = KERNELS.map((kernel) =>
    tag("div", { class: "kernel-tile" }, signPicture(scenery, favourite(kernel)), tag("i")),
  );
  const board = tag("div", { class: "kernel-board", "aria-hidden": true });
  const look = tag("div", { class: "kernel-look" });
  const boardNote = tag("p", { class: "xw-note" });
  let shown = null;
  let layout = KERNELS; // The kernel in each cell of the board.
  let sorting = "vagueness";
  let inspected = 0;

  function inspect(kernel) {
    tiles[inspected].classList.remove("kernel-inspected");
    tiles[kernel].classList.add("kernel-inspected");
    inspected = kernel;
    look.replaceChildren(...closeLook(scenery, kernel, shown.result.vagueness[kernel]));
  }
  for (const kernel of KERNELS)
    tiles[kernel].addEventListener("pointerenter", () => inspect(kernel));

  function arrange() {
    const { vaguest_first: order, vagueness } = shown.result;
    layout = [...order];
    if (sorting === "sign") layout.sort((a, b) => favourite(a) - favourite(b));
    const isArranged = layout.every((kernel, cell) => board.children[cell] === tiles[kernel]);
    if (!isArranged) board.replaceChildren(...layout.map((kernel) => tiles[kernel]));
    for (const kernel of KERNELS)
      tiles[kernel].lastChild.style.width = percent(clamp(vagueness[kernel], 0, 1));
    sorter.press(sorting);
    const first = sorting === "sign" ? "" : ", and the vaguest are at the top";
    boardNote.textContent = `Click or paint to cut, and again to put back. Each kernel shows the sign that it responds to most. Its orange bar is its vagueness${first}.`;
  }
  const sorter = chips("Sort the kernels", { vagueness: "By vagueness", sign: "By sign" }, (by) => {
    sorting = by;
    arrange();
  });

  const isCut = (kernel) => lab.controls.cut.includes(kernel);
  let cutting = true;
  function paint(cell, first) {
    const kernel = layout[cell];
    if (first) cutting = !isCut(kernel);
    inspect(kernel);
    if (cutting === isCut(kernel)) return;
    const others = lab.controls.cut.filter((other) => other !== kernel);
    lab.set({ cut: cutting ? [...others, kernel] : others });
  }
  function describe(cell) {
    const kernel = layout[cell];
    const vagueness = percent(shown.result.vagueness[kernel], 0);
    const state = isCut(kernel) ? "cut" : "kept";
    return `${state}, responds to ${scenery.names[favourite(kernel)]}, vagueness ${vagueness}`;
  }
  const surface = paintable(board, {
    rows: SIDE,
    columns: SIDE,
    label: "The kernels. Painting cuts one, or puts it back.",
    paint,
    describe,
    onKey: (key, cell) => inspect(layout[cell]),
  });

  function cutMore(order) {
    const more = order.filter((kernel) => !isCut(kernel)).slice(0, HANDFUL);
    lab.set({ cut: [...lab.controls.cut, ...more] });
  }
  function shuffled() {
    const draws = KERNELS.map(() => Math.random());
    return [...KERNELS].sort((a, b) => draws[a] - draws[b]);
  }
  const shortcuts = tag(
    "div",
    { class: "xl-tools" },
    button("Put all back", () => lab.set({ cut: [] })),
    button(`Cut ${HANDFUL} vaguest`, () => cutMore(shown.result.vaguest_first)),
    button(`Cut ${HANDFUL} at random`, () => cutMore(shuffled())),
  );

  const chart = shape("svg", {
    class: "xw-chart xl-result",
    role: "img",
    "aria-label": "Accuracy as kernels are cut: in your order, vaguest first, and at random",
  });
  const lines = {
    yours: "Your order",
    paper: "Vaguest first (the paper)",
    random: `Range of ${scenery.random_orders} random orders`,
  };
  const key = tag(
    "p",
    { class: "xw-note xw-key" },
    ...Object.entries(lines).map(([name, text]) =>
      tag("span", {}, tag("i", { class: `kernel-${name}` }), text),
    ),
  );
  const hardestHit = tag("div", { class: "kernel-victims xl-result" });
  const victimsNote =
    "The classes that your cut hurts most, and their right answers before → after.";
  stage.append(
    tag(
      "div",
      { class: "kernel-columns" },
      tag("div", {}, sorter.element, boardNote, look, surface),
      tag("div", {}, shortcuts, lab.control("repair"), key, chart),
    ),
    lab.sentence,
    tag("div", {}, tag("p", { class: "xw-note" }, victimsNote), hardestHit),
  );

  function showCut(kernels) {
    const cut = new Set(kernels);
    for (const kernel of KERNELS) tiles[kernel].classList.toggle("kernel-cut", cut.has(kernel));
  }
  const play = animator();
  lab.onControls((controls) => {
    play.stop();
    showCut(controls.cut);
    if (shown) drawChart(chart, shown.result, Infinity);
  });
  lab.onResult((result, controls) => {
    play.stop();
    shown = { result, controls };
    arrange();
    inspect(inspected);
    showCut(lab.controls.cut);
    drawChart(chart, result, Infinity);
    hardestHit.replaceChildren(...victims(scenery, result.hardest_hit));
  });
  lab.onReplay(() => {
    const { result, controls } = shown;
    play(controls.cut.length + 1, 100, (cuts) => {
      showCut(controls.cut.slice(0, cuts));
      drawChart(chart, result, cuts);
    });
  });
}

export default labWidget(draw);
