const VIRIDIS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];
const MAP_OPACITY = 160; // Out of 255, so that the camera shows through.
const MILLISECONDS_A_FRAME = 200;
const WEIGHTING_TRAITS = ["weighted", "alpha", "threshold"];

const decodeShares = (text) => Array.from(atob(text), (byte) => byte.charCodeAt(0) / 255);
const nthChunk = (values, index, size) => values.slice(index * size, (index + 1) * size);
const captioned = (caption, child) => tag("figure", {}, child, tag("figcaption", {}, caption));

/** The controls' place in `data.settings`: the mask alone, and then each α with each t. */
function chosenSetting(model, data) {
  if (!data.maps || !model.get("weighted")) return 0;
  const row = data.alphas.indexOf(model.get("alpha"));
  const column = data.thresholds.indexOf(model.get("threshold"));
  return 1 + row * data.thresholds.length + column;
}

/** Colour each cell of the map by its weight. */
function shade(canvas, [height, width], weights) {
  Object.assign(canvas, { width, height });
  const pixels = new ImageData(width, height);
  weights.forEach((weight, cell) => {
    const position = weight * (VIRIDIS.length - 1);
    const below = VIRIDIS[Math.floor(position)];
    const above = VIRIDIS[Math.ceil(position)];
    const colour = below.map((level, i) => level + (position % 1) * (above[i] - level));
    pixels.data.set([...colour, MAP_OPACITY], 4 * cell);
  });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

/** A branch's weights in the frame shown: m^α where that is at least t, and 0 elsewhere. */
function mapWeights(model, data, branch) {
  const [height, width] = data.cells;
  const map = nthChunk(decodeShares(data.maps[model.get("frame")]), branch, height * width);
  const powered = map.map((value) => value ** model.get("alpha"));
  return powered.map((weight) => (weight >= model.get("threshold") ? weight : 0));
}

/** The CSS grid tracks for an axis of `length` pixels with these `cuts`. */
function gridTracks(cuts, length) {
  const starts = [0, ...cuts];
  return [...cuts, length].map((end, i) => `${end - starts[i]}fr`).join(" ");
}

/** Each region as a stack of its classes' shares. Those that the path asks about are framed. */
function regionGrid(data, features, path) {
  const { names, borders, size } = data.regions;
  const [height, width] = size;
  const regions = names.map((name, region) => {
    const shares = nthChunk(features, region, data.classes.length);
    const amounts = shares.map((share, i) => `${data.classes[i]} ${percent(share, 0)}`);
    const title = `${name}: ${amounts.join(", ")}`;
    const bars = shares.map((share, i) =>
      tag("div", { style: `flex:${share} 0 0;background:rgb(${data.colours[i]})` }),
    );
    const asked = path.some((node) => node.region === region);
    const attributes = { title, role: "img", "aria-label": title, class: asked ? "xw-asked" : "" };
    return tag("div", attributes, ...bars);
  });
  const template = `${gridTracks(borders[0], height)}/${gridTracks(borders[1], width)}`;
  const style = `grid-template:${template};aspect-ratio:${width}/${height}`;
  return tag("div", { class: "xw-regions", style }, ...regions);
}

/** The camera under one branch's weights. It is hidden while pixels are not weighted. */
function weightsFigure(model, data, branch) {
  const [name] = data.branches[branch];
  const picture = tag("img", { alt: `The camera, coloured by the weights for ${name}` });
  const overlay = tag("canvas");
  const figure = captioned("Grad-CAM", tag("div", { class: "xw-stack" }, picture, overlay));
  follow(model, ["frame", ...WEIGHTING_TRAITS], () => {
    figure.style.display = model.get("weighted") ? "" : "none";
    picture.src = data.cameras[model.get("frame")];
    shade(overlay, data.cells, mapWeights(model, data, branch));
  });
  return figure;
}

function branchView(model, data, branch) {
  const [name, actions] = data.branches[branch];
  const featureCount = data.regions.names.length * data.classes.length;
  const verdict = tag("p");
  const grid = tag("div");
  const diagram = tag("div", { class: "xw-diagram" });

  follow(model, ["frame", ...WEIGHTING_TRAITS], () => {
    const frame = model.get("frame");
    const view = data.settings[chosenSetting(model, data)][branch];
    const tree = drawTree(view.tree, `The tree for ${name}`);
    const path = tree.light(view.leaves[frame]);
    diagram.replaceChildren(tree.element);

    const features = nthChunk(decodeShares(view.shares), frame, featureCount);
    grid.replaceChildren(regionGrid(data, features, path));

    const leaf = path.at(-1);
    const label = data.labels[branch][frame];
    verdict.replaceChildren(
      tag("b", {}, `${name}: ${leaf.action}`),
      leaf.label === label ? " ✓ The network agrees" : ` ✗ The network says ${actions[label]}`,
    );
  });

  const inputs = tag("div", { class: "xw-views xw-inputs" }, captioned("Features", grid));
  if (data.maps) inputs.append(weightsFigure(model, data, branch));
  return tag("div", { class: "xw-action" }, verdict, inputs, diagram);
}

/** How often the trees give the network's answer, with no map and with the chosen one. */
function tally(model, data) {
  const row = tag("div", { class: "xw-row xw-tally" });
  const agreement = (label, { share, count }) => readout(label, share, count);
  follow(model, WEIGHTING_TRAITS, () => {
    const setting = chosenSetting(model, data);
    row.replaceChildren(agreement("Agreement, mask alone", data.tallies[0]));
    if (setting > 0) row.append(agreement("With Grad-CAM", data.tallies[setting]));
  });
  return row;
}

function weightingControls(model, data) {
  const sliders = [
    slider(model, "alpha", "Power α:", data.alphas),
    slider(model, "threshold", "Threshold t:", data.thresholds),
  ];
  for (const control of sliders) {
    control.classList.replace("xw-wide", "xw-half");
    control.addEventListener("input", () => store(model, "weighted", true));
    follow(model, ["weighted"], () => (control.style.opacity = model.get("weighted") ? 1 : 0.6));
  }
  const key = swatches(["weight 0", "0.25", "0.5", "0.75", "1"], VIRIDIS);
  key.classList.add("xw-wide");
  follow(model, ["weighted"], () => (key.style.display = model.get("weighted") ? "" : "none"));
  return [checkbox(model, "weighted", "Weigh by Grad-CAM"), ...sliders, key];
}

function pictures(model, data) {
  const camera = tag("img", { alt: "The camera's frame" });
  const mask = tag("img", { alt: "Its class mask" });
  follow(model, ["frame"], () => {
    camera.src = data.cameras[model.get("frame")];
    mask.src = data.masks[model.get("frame")];
  });
  const figures = [captioned("Camera", camera), captioned("Class mask", mask)];
  return tag("div", { class: "xw-views" }, ...figures);
}

function note(data) {
  const frames = data.learnt_from.toLocaleString("en");
  const anew = data.maps ? ", anew for each setting" : "";
  return tag(
    "p",
    { class: "xw-note" },
    `The trees were grown on ${frames} frames of this recording${anew}. `,
    "Agreement is counted on those same frames, which flatters it. ",
    "The features are each region's classes, stacked by their shares. ",
    "Orange marks this frame's path, and the regions that it asks about.",
  );
}

function render({ model, el }) {
  const data = model.get("data");
  const frameNumber = (place) => String(data.numbers[place]);
  const playing = tag(
    "div",
    { class: "xw-row" },
    scrubber(model, "frame", "Frame", data.numbers.length, frameNumber, MILLISECONDS_A_FRAME),
  );
  el.append(
    tag(
      "div",
      { class: "xw" },
      tag("div", { class: "xw-camera" }, pictures(model, data), playing),
      swatches(data.classes, data.colours),
      data.maps ? tag("div", { class: "xw-row" }, ...weightingControls(model, data)) : "",
      tally(model, data),
      ...data.branches.map((_, branch) => branchView(model, data, branch)),
      note(data),
    ),
  );
}

export default { render };
