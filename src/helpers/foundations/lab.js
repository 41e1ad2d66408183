// The Foundations' lab: a picture to paint out, and each map's promise beside the real fall.

const ACROSS = 4; // Tiles in a row.
const TILES = [...Array(ACROSS * ACROSS).keys()];
const REMARKS = { Edges: "Edges (never sees the network)" };

const points = (value) =>
  value
    .toFixed(1)
    .replace(/^-0\.0$/, "0.0")
    .replace("-", "−");
const cssColour = (shares) => `rgb(${shares.map((share) => Math.round(255 * share))})`;

/** A grid of tiles over a canvas. `mark` shows which of them are painted. */
function tiled(label) {
  const canvas = tag("canvas", { role: "img", "aria-label": label });
  const tiles = TILES.map(() => tag("i"));
  function mark(painted) {
    for (const tile of TILES) tiles[tile].classList.toggle("vow-painted", painted.includes(tile));
  }
  const element = tag("div", { class: "vow-tiled" }, canvas, tag("div", {}, ...tiles));
  return { element, canvas, mark };
}

function easel(lab) {
  const { picture, references, objects } = lab.scenery;
  const { element, canvas, mark } = tiled("A ring, stripes, a blue dot and a triangle");
  drawPixels(canvas, picture);
  const isPainted = (tile) => lab.controls.painted.includes(tile);
  let erasing = false;
  function paint(tile, first) {
    if (first) erasing = isPainted(tile);
    const painted = TILES.filter((other) => (other === tile ? !erasing : isPainted(other)));
    lab.set({ painted });
  }
  const surface = paintable(element, {
    rows: ACROSS,
    columns: ACROSS,
    label: "The picture.",
    paint,
    describe: (tile) => (isPainted(tile) ? "painted out" : "showing"),
  });
  const names = objects.map((name) => tag("span", {}, name));
  lab.onControls(({ painted, reference, network }) => {
    mark(painted);
    element.style.setProperty("--vow-paint", cssColour(references[reference] ?? references.grey));
    for (const name of names) name.classList.toggle("vow-cue", name.textContent === network);
  });
  const row = (...labels) => tag("p", { class: "vow-names" }, ...labels);
  return tag("div", {}, row(...names.slice(0, 2)), surface, row(...names.slice(2)));
}

/** A bar from 0, on a scale that all share, with a line where the real fall is. */
function barRow(name, lead) {
  const [bar, truth, figure] = [tag("i"), tag("u"), tag("b")];
  const track = tag("div", { class: "vow-track" }, bar, truth);
  const words = tag("p", {}, tag("span", {}, name), figure);
  function show(value, fall, place) {
    figure.textContent = points(value);
    bar.style.left = percent(place(Math.min(value, 0)));
    bar.style.right = percent(1 - place(Math.max(value, 0)));
    truth.style.left = percent(place(fall));
  }
  return { element: tag("div", { class: "vow-row" }, lead, tag("div", {}, words, track)), show };
}

function promises(lab) {
  const score = tag("p", { class: "vow-score" });
  const whole = tiled("The whole picture, with the painted tiles outlined");
  drawPixels(whole.canvas, lab.scenery.picture);
  const real = barRow("The real fall in the score", whole.element);
  real.element.classList.add("vow-real");
  const heading = tag("p", { class: "xw-note" }, "Each map, and the fall that it promised:");
  const element = tag("div", { class: "vow-promises xl-result" }, score, real.element, heading);
  const rows = {};
  lab.onResult((result, controls) => {
    const values = [0, result.before, result.fall, ...Object.values(result.promises)];
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const place = (value) => (value - low) / (high - low || 1);
    score.replaceChildren(
      "Score ",
      tag("b", {}, `${points(result.before)} → ${points(result.after)}`),
      ` (${result.probability} for A)`,
    );
    whole.mark(controls.painted);
    real.show(result.fall, result.fall, place);
    for (const [name, promise] of Object.entries(result.promises)) {
      if (!rows[name]) {
        const map = tiled(`The map from ${name}`);
        rows[name] = { map, bar: barRow(REMARKS[name] ?? name, map.element) };
        element.append(rows[name].bar.element);
      }
      drawPixels(rows[name].map.canvas, result.maps[name]);
      rows[name].map.mark(controls.painted);
      rows[name].bar.show(promise, result.fall, place);
    }
  });
  return element;
}

function draw(stage, lab) {
  const paints = lab.control("reference");
  paints.classList.add("vow-paints");
  for (const chip of paints.querySelectorAll("button")) {
    const colour = cssColour(lab.scenery.references[chip.value]);
    chip.prepend(tag("i", { class: "vow-swatch", style: `background:${colour}` }));
  }
  const help = tag(
    "p",
    { class: "vow-help xw-note" },
    "Click or drag to paint tiles out, and again to bring them back.",
    button("Clear", () => lab.set({ painted: [] })),
  );
  stage.append(
    tag("div", { class: "xw-row" }, lab.control("network"), paints),
    tag(
      "div",
      { class: "vow-top" },
      tag("div", { class: "vow-easel" }, easel(lab), help),
      promises(lab),
    ),
    lab.sentence,
    tag(
      "p",
      { class: "xw-note" },
      "In a map, orange is for class A and blue against. Its promise is its sum over the outlined tiles. The upright line marks the real fall. Grad-CAM and edges have no units, so they are scaled to the same total as SHAP.",
    ),
  );
}

export default labWidget(draw);
