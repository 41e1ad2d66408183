// Chapter 5's lab: words to reshape, a map of frames to plant in, and a dot for every sentence.

const STEP = 5; // Metres by which a corner moves.
const [WORD_TOP, WORD_BASE] = [30, 62]; // In pixels: where a word fits fully, and not at all.
const ROW_HEIGHT = 1.9; // Of the map, in widths of a column.
const POWERS = [0, 1, 2, 3, 3.5]; // Of ten, on the axis of support.
const POWER_LABELS = ["≤ 1", "10", "100", "1,000"];

/** The words for distance, above the map and on its scale. Each corner is a handle. */
function wordEditor(lab) {
  const { distances, words } = lab.scenery;
  const spacing = distances[1] - distances[0];
  const [start, span] = [distances[0] - spacing / 2, spacing * distances.length];
  const across = (metres) => (100 * (metres - start)) / span;
  const outlines = words.map(() => shape("polygon", { class: "luck-word" }));
  const names = words.map((word) => shape("text", { y: 14 }, word));
  const stretched = { viewBox: "0 0 100 64", preserveAspectRatio: "none", height: 64 };

  function limits(number) {
    const { corners } = lab.controls;
    return [
      (corners[number - 1] ?? 0) + STEP,
      (corners[number + 1] ?? distances.at(-1) + STEP) - STEP,
    ];
  }
  function move(number, metres) {
    const corner = clamp(STEP * Math.round(metres / STEP), ...limits(number));
    lab.set({ corners: lab.controls.corners.with(number, corner) });
  }
  const handles = lab.controls.corners.map((_, number) => {
    const word = words[Math.ceil(number / 2)];
    const label = `Where “${word}” ${number % 2 ? "starts" : "ceases"} to fit fully, in metres`;
    const attributes = { class: "luck-handle", r: 8, cy: WORD_TOP, role: "slider" };
    const handle = shape("circle", { ...attributes, "aria-label": label });
    onArrows(handle, (right, down) =>
      move(number, lab.controls.corners[number] + STEP * (right - down)),
    );
    return handle;
  });
  const svg = shape("svg", { class: "luck-words", height: 64 });
  svg.append(shape("svg", stretched, ...outlines), ...names, ...handles);

  let held = 0;
  onDrag(svg, (x, y, first) => {
    const metres = start + x * span;
    const gaps = lab.controls.corners.map((corner) => Math.abs(corner - metres));
    if (first) held = gaps.indexOf(Math.min(...gaps));
    move(held, metres);
  });
  lab.onControls(({ corners }) => {
    const edges = [0, 0, ...corners.map(across), 100, 100];
    if (corners.length !== handles.length || !edges.every(Number.isFinite)) return;
    outlines.forEach((outline, word) => {
      const [a, b, c, d] = edges.slice(2 * word);
      outline.setAttribute("points", [a, WORD_BASE, b, WORD_TOP, c, WORD_TOP, d, WORD_BASE]);
      names[word].setAttribute("x", `${clamp((b + c) / 2, 6, 91)}%`);
    });
    handles.forEach((handle, number) => {
      const [least, most] = limits(number);
      const now = { "aria-valuenow": corners[number], cx: `${across(corners[number])}%` };
      fill(handle, { ...now, "aria-valuemin": least, "aria-valuemax": most }, []);
    });
  });
  return svg;
}

/** Every frame as a dot in its cell of distance and elevation. Painting a cell plants it. */
function frameMap(lab) {
  const { cell: cellOf, distances, elevations } = lab.scenery;
  const [rows, columns] = [elevations.length, distances.length];
  const corner = (cell) => [cell % columns, ROW_HEIGHT * Math.floor(cell / columns)];
  // A cell's frames all have the same place, so they are spread by the R2 sequence, which is even.
  const placedIn = Array(rows * columns).fill(0);
  const dots = cellOf.map((cell) => {
    const turn = cell + placedIn[cell]++;
    const [left, top] = corner(cell);
    const spread = (ratio) => 0.1 + 0.8 * ((0.5 + turn * ratio) % 1);
    return `M${left + spread(0.7548777)} ${top + ROW_HEIGHT * spread(0.5698403)}h0`;
  });
  const cells = placedIn.map((_, cell) => {
    const [x, y] = corner(cell);
    return shape("rect", { class: "luck-cell", x, y, width: 1, height: ROW_HEIGHT });
  });
  const kinds = ["tested", "paper", "works", "fails"];
  const layers = kinds.map((kind) => shape("path", { class: `luck-frames luck-${kind}` }));
  const svg = shape(
    "svg",
    { viewBox: `0 0 ${columns} ${rows * ROW_HEIGHT}`, "aria-hidden": true },
    ...cells,
    shape("g", { class: "xl-result" }, ...layers),
  );

  const isPlanted = (cell) => lab.controls.spot.includes(cell);
  let planting = true;
  function paint(cell, first) {
    if (first) planting = !isPlanted(cell);
    if (planting === isPlanted(cell)) return;
    const others = lab.controls.spot.filter((other) => other !== cell);
    lab.set({ spot: planting ? [...others, cell] : others });
  }
  function describe(cell) {
    const place = `${distances[cell % columns]} m, ${elevations[Math.floor(cell / columns)]}°`;
    return isPlanted(cell) ? `${place}, planted` : place;
  }
  lab.onControls(() =>
    cells.forEach((rect, cell) => rect.classList.toggle("luck-planted", isPlanted(cell))),
  );
  lab.onResult(({ failed, paper, tested }) => {
    const frames = [...failed.keys()];
    const members = [
      tested?.frames ?? [],
      paper?.frames ?? [],
      frames.filter((frame) => !failed[frame]),
      frames.filter((frame) => failed[frame]),
    ];
    svg.style.setProperty("--luck-dot", `${clamp(90 / Math.sqrt(frames.length), 2, 6)}px`);
    layers.forEach((layer, i) => layer.setAttribute("d", members[i].map((f) => dots[f]).join("")));
  });

  const label = "The frames, by distance and elevation. Painting plants a weak spot.";
  const ticks = (kind, texts) =>
    tag("div", { class: kind }, ...texts.map((t) => tag("span", {}, t)));
  return tag(
    "div",
    { class: "luck-map" },
    wordEditor(lab),
    tag("span", { class: "luck-upright" }, "Camera elevation"),
    ticks(
      "luck-elevations",
      elevations.map((degrees) => `${degrees}°`),
    ),
    paintable(svg, { rows, columns, label, paint, describe }),
    ticks("luck-distances", distances),
    tag("span", { class: "luck-axis" }, "Distance (m)"),
  );
}

/** A dot for each sentence. The dots are kept between results, so that they glide. */
function sentenceChart(lab) {
  const label = "Each sentence's share of failures, against the frames that it is about";
  const backdrop = shape("svg", { class: "xw-chart", role: "img", "aria-label": label });
  const cloud = shape("svg", { class: "xw-chart luck-cloud", "aria-hidden": true });
  for (const where of lab.scenery.sentences)
    cloud.append(shape("circle", {}, shape("title", {}, `Where ${where}`)));
  lab.onResult((result) => {
    const [x, y] = axes(
      backdrop,
      {
        label: "Frames that it is about (support)",
        ticks: POWERS,
        format: (power) => POWER_LABELS[power] ?? "",
      },
      {
        label: "Share of them that fail",
        ticks: [0, 0.5, 1],
        format: (share) => percent(share, 0),
      },
    );
    const level = y(result.overall);
    const [left, right] = [x(POWERS[0]), x(POWERS.at(-1))];
    backdrop.append(
      shape("line", { class: "luck-overall", x1: left, x2: right, y1: level, y2: level }),
      shape("text", { x: right, y: y(0) - 6, "text-anchor": "end" }, "Dashes: the overall rate"),
    );
    const [perfect, passed] = [new Set(result.perfect), new Set(result.passed)];
    result.support.forEach((support, sentence) => {
      const dot = cloud.children[sentence];
      const power = Math.max(Math.log10(support), POWERS[0]);
      dot.style.translate = `${x(power)}px ${y(result.shares[sentence])}px`;
      dot.classList.toggle("luck-empty", support === 0);
      dot.classList.toggle("luck-paper", perfect.has(sentence));
      dot.classList.toggle("luck-tested", passed.has(sentence));
      dot.setAttribute("r", perfect.has(sentence) || passed.has(sentence) ? 4 : 2);
    });
  });
  return tag("div", { class: "luck-chart xl-result" }, backdrop, cloud);
}

function verdictCard(lab, method, title, silence, ...controls) {
  const [text, basis] = [tag("p"), tag("p", { class: "xw-note" })];
  lab.onResult((result) => {
    text.textContent = result[method] ? `“${result[method].text}”` : silence;
    basis.textContent = result[method]?.basis ?? "";
  });
  return tag(
    "div",
    { class: `luck-card luck-${method} xl-result` },
    tag("b", {}, title),
    text,
    basis,
    ...controls,
  );
}

const key = (entries) =>
  tag(
    "p",
    { class: "xw-note xw-key" },
    ...Object.entries(entries).map(([kind, text]) =>
      tag("span", {}, tag("i", { class: `luck-${kind}` }), text),
    ),
  );

function draw(stage, lab) {
  const shuffleAgain = button(
    "Shuffle again",
    () => lab.set({ scores: "shuffled", seed: lab.controls.seed + 1 }),
    { class: "xl-button xl-primary" },
  );
  const scores = lab.control("scores");
  scores.classList.add("luck-scores");
  scores.lastChild.append(shuffleAgain);
  const rate = lab.control("rate");
  lab.onControls(({ spot }) => (rate.querySelector("input").disabled = !spot.length));
  const note = (title, text) => tag("p", { class: "xw-note" }, tag("b", {}, title), " ", text);
  stage.append(
    tag(
      "div",
      { class: "luck-columns" },
      tag(
        "div",
        {},
        note(
          "A dot for each frame.",
          "Drag the handles to reshape a distance word. Paint cells to plant a weak spot.",
        ),
        frameMap(lab),
        key({ fails: "Fails", works: "Works", planted: "Planted" }),
        rate,
      ),
      tag(
        "div",
        {},
        note("A dot for each sentence.", "At the very top, all of its frames fail."),
        sentenceChart(lab),
        key({ paper: "Perfectly true", tested: "Passes the test", works: "Neither" }),
        lab.control("frames"),
      ),
    ),
    scores,
    lab.sentence,
    tag(
      "div",
      { class: "luck-columns" },
      verdictCard(
        lab,
        "paper",
        "The paper's first sentence",
        "No sentence is true at all.",
        lab.control("weighted"),
      ),
      verdictCard(lab, "tested", "The tested search's first", "Nothing is beyond chance."),
    ),
    tag(
      "p",
      { class: "xw-note" },
      "On the map, these sentences' frames are ringed in their colours.",
    ),
  );
}

export default labWidget(draw);
