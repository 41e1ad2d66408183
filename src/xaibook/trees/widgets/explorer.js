const VIRIDIS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];
const shares = (text) => Array.from(atob(text), (character) => character.charCodeAt(0) / 255);
const nth = (values, index, size) => values.slice(index * size, (index + 1) * size);
const leafCount = (node) => (node.children ? sum(node.children.map(leafCount)) : 1);
const captioned = (caption, child) => tag("figure", {}, child, tag("figcaption", {}, caption));

/** The nodes from the root to a leaf, which is given by its place from the left. */
function pathTo(node, leaf) {
  if (!node.children) return [node];
  const [no, yes] = node.children;
  return [node, ...(leaf < leafCount(no) ? pathTo(no, leaf) : pathTo(yes, leaf - leafCount(no)))];
}

/** A node above its two subtrees. The style sheet draws the branches. */
function drawTree(node, path, actions, answer) {
  const box = node.children
    ? tag("p", {}, node.question)
    : tag("p", { class: "xw-leaf" }, tag("b", {}, actions[node.action]));
  const children = node.children?.map((child, i) =>
    drawTree(child, path, actions, i ? "yes" : "no"),
  );
  const below = children ? [tag("div", { class: "xw-fork" }, ...children)] : [];
  return tag(
    "div",
    { class: path.includes(node) ? "xw-node xw-on" : "xw-node" },
    answer ? tag("i", {}, answer) : "",
    box,
    ...below,
  );
}

/** Colour each cell of the map by its weight. */
function shade(canvas, [height, width], weights) {
  Object.assign(canvas, { width, height });
  const pixels = new ImageData(width, height);
  weights.forEach((weight, cell) => {
    const at = weight * (VIRIDIS.length - 1);
    const [low, high] = [VIRIDIS[Math.floor(at)], VIRIDIS[Math.ceil(at)]];
    pixels.data.set([...low.map((part, i) => part + (at % 1) * (high[i] - part)), 160], 4 * cell);
  });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
}

/** The trees for the α and t that the sliders show. */
const weightedTrees = (model, data) =>
  data.settings[
    1 +
      data.alphas.indexOf(model.get("alpha")) * data.thresholds.length +
      data.thresholds.indexOf(model.get("threshold"))
  ];

/** Each region as a stack of its classes' shares. Those that the path asks about are framed. */
function regionGrid(data, values, path) {
  const { names, borders, size } = data.regions;
  const [rows, columns] = borders.map((cuts, axis) =>
    [...cuts, size[axis]].map((end, i) => `${end - (cuts[i - 1] ?? 0)}fr`).join(" "),
  );
  const regions = names.map((name, region) => {
    const own = nth(values, region, data.classes.length);
    const title = `${name}: ${own.map((share, i) => `${data.classes[i]} ${percent(share, 0)}`).join(", ")}`;
    const bars = own.map((share, i) =>
      tag("div", { style: `flex:${share} 0 0;background:rgb(${data.colours[i]})` }),
    );
    const asked = path.some((node) => node.region === region);
    return tag(
      "div",
      { title, role: "img", "aria-label": title, class: asked ? "xw-asked" : "" },
      ...bars,
    );
  });
  return tag(
    "div",
    {
      class: "xw-regions",
      style: `grid-template:${rows}/${columns};aspect-ratio:${size[1]}/${size[0]}`,
    },
    ...regions,
  );
}

function branchView(model, data, branch) {
  const [name, actions] = data.branches[branch];
  const [verdict, tree] = [
    tag("p"),
    tag("div", {
      class: "xw-tree",
      tabindex: 0,
      role: "group",
      "aria-label": `The tree for ${name}`,
    }),
  ];
  const [picture, veil, features] = [
    tag("img", { alt: `The camera, coloured by the weights for ${name}` }),
    tag("canvas"),
    tag("div"),
  ];
  const weights = captioned("Grad-CAM", tag("div", { class: "xw-stack" }, picture, veil));

  follow(model, ["frame", "weighted", "alpha", "threshold"], () => {
    const [frame, weighted, alpha, threshold] = ["frame", "weighted", "alpha", "threshold"].map(
      (key) => model.get(key),
    );
    const view = (weighted ? weightedTrees(model, data) : data.settings[0])[branch];
    const path = pathTo(view.tree, view.leaves[frame]);
    const [ours, theirs] = [path.at(-1).action, data.labels[branch][frame]];
    picture.src = data.cameras[frame];
    weights.style.display = weighted ? "" : "none";
    if (weighted) {
      const map = nth(shares(data.maps[frame]), branch, data.cells[0] * data.cells[1]);
      shade(
        veil,
        data.cells,
        map.map((m) => (m ** alpha >= threshold ? m ** alpha : 0)),
      );
    }
    features.replaceChildren(
      regionGrid(
        data,
        nth(shares(view.shares), frame, data.regions.names.length * data.classes.length),
        path,
      ),
    );
    tree.replaceChildren(drawTree(view.tree, path, actions));
    const [leaf, room] = [tree.querySelector(".xw-on > .xw-leaf"), tree].map((part) =>
      part.getBoundingClientRect(),
    );
    tree.scrollLeft += leaf.left + leaf.width / 2 - room.left - room.width / 2;
    verdict.replaceChildren(
      tag("b", {}, `${name}: ${actions[ours]}`),
      ours === theirs ? " ✓ The network agrees" : ` ✗ The network says ${actions[theirs]}`,
    );
  });
  return tag(
    "div",
    { class: "xw-action" },
    verdict,
    tag("div", { class: "xw-views xw-inputs" }, captioned("Features", features), weights),
    tree,
  );
}

/** How often the trees give the network's answer, with no map and with the chosen one. */
function tally(model, data) {
  const [row, answers] = [
    tag("div", { class: "xw-row xw-tally" }),
    data.learnt_from * data.branches.length,
  ];
  const count = (label, views) => {
    const right = sum(views.map((view) => view.agreeing));
    return readout(
      label,
      percent(right / answers),
      `${right.toLocaleString("en")} of ${answers.toLocaleString("en")} answers`,
    );
  };
  follow(model, ["weighted", "alpha", "threshold"], () =>
    row.replaceChildren(
      count("Agreement, mask alone", data.settings[0]),
      ...(model.get("weighted") ? [count("With Grad-CAM", weightedTrees(model, data))] : []),
    ),
  );
  return row;
}

function weighting(model, data) {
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

function render({ model, el }) {
  const data = model.get("data");
  const [camera, mask] = [
    tag("img", { alt: "The camera's frame" }),
    tag("img", { alt: "Its class mask" }),
  ];
  follow(
    model,
    ["frame"],
    () =>
      ([camera.src, mask.src] = [data.cameras, data.masks].map((all) => all[model.get("frame")])),
  );
  const note = `The trees were grown on ${data.learnt_from.toLocaleString("en")} frames of this recording, anew for each setting. Agreement is counted on those same frames, which flatters it. Orange marks this frame's path, and the regions that it asks about. A wide tree scrolls sideways.`;
  el.append(
    tag(
      "div",
      { class: "xw" },
      tag(
        "div",
        { class: "xw-views xw-small" },
        captioned("Camera", camera),
        captioned("Class mask", mask),
      ),
      swatches(data.classes, data.colours),
      tag(
        "div",
        { class: "xw-row" },
        scrubber(model, "frame", "Frame", data.numbers.length, (i) => String(data.numbers[i]), 200),
        ...(data.cells ? weighting(model, data) : []),
      ),
      tally(model, data),
      ...data.branches.map((_, branch) => branchView(model, data, branch)),
      tag("p", { class: "xw-note" }, note),
    ),
  );
}

export default { render };
