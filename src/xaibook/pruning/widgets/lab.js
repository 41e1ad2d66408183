const RANKINGS = {
  paper: "The paper's: vaguest first",
  reversed: "The paper's, reversed",
  random: "One random order",
  l1: "L1: smallest weights first",
  taylor: "Taylor: smallest gradient first",
  greedy: "Greedy: easiest to repair first",
};
const REPAIRS = {
  none: "None, as in the paper",
  mean: "Mean into the bias",
  "least squares": "Least squares",
};
const CLASSES_SHOWN = 5;

function drawChart(chart, data, accuracies, band, step) {
  const [x, y] = axes(
    chart,
    {
      label: "Kernels removed",
      ticks: [0, 1, 2, 3, 4].map((i) => Math.round((i * data.width) / 4)),
    },
    { label: "Accuracy", ticks: [0, 0.25, 0.5, 0.75, 1], format: (share) => percent(share, 0) },
  );
  const points = (values) => values.map((value, i) => `${x(data.counts[i])},${y(value)}`);
  const [low, high] = [0, 1].map((side) => points(band.map((range) => range[side])));
  chart.append(
    shape("polygon", { class: "xw-band", points: [...low, ...high.reverse()].join(" ") }),
    shape("polyline", { class: "xw-line", points: points(accuracies).join(" ") }),
    shape("circle", { class: "xw-point", r: 6, cx: x(data.counts[step]), cy: y(accuracies[step]) }),
  );
}

function sufferers(data, before, after) {
  const fall = ({ was, is }) => was - is;
  const worst = data.images
    .map((images, label) => ({ label, was: before[label] / images, is: after[label] / images }))
    .filter(({ was, is }) => is < was)
    .sort((first, second) => fall(second) - fall(first))
    .slice(0, CLASSES_SHOWN);
  const part = (share, colour) =>
    tag("div", { style: `width:${100 * share}%;background:var(${colour})` });
  return worst.flatMap(({ label, was, is }) => [
    label in data.pictures
      ? tag("img", { src: data.pictures[label], alt: "", width: 32 })
      : tag("span"),
    tag("span", {}, data.names[label]),
    tag("div", { class: "xw-bar" }, part(is, "--xw-accent"), part(was - is, "--xw-alert")),
    tag("span", {}, `${before[label]} → ${after[label]} of ${data.images[label]}`),
  ]);
}

function render({ model, el }) {
  const data = model.get("data");
  const figures = tag("div", { class: "xw-row", "aria-live": "polite" });
  const chart = shape("svg", {
    class: "xw-chart",
    role: "img",
    "aria-label": "Accuracy against kernels removed",
  });
  const heading = tag("b");
  const classes = tag("div", { class: "xw-bars", style: `min-height:${36 * CLASSES_SHOWN}px` });
  const controls = tag(
    "div",
    { class: "xw-row" },
    menu(model, "ranking", "Which kernels go first", RANKINGS),
    menu(model, "repair", "Repair", REPAIRS),
    slider(
      model,
      "removed",
      "Kernels removed:",
      data.counts,
      (count) => `${count} of ${data.width}`,
    ),
  );
  const key = tag("p", { class: "xw-note" });
  el.append(tag("div", { class: "xw" }, controls, figures, chart, key, heading, classes));

  function draw() {
    const hits = data.hits[model.get("ranking")][model.get("repair")];
    const accuracies = hits.map((row) => sum(row) / sum(data.images));
    const step = data.counts.indexOf(model.get("removed"));
    figures.replaceChildren(
      readout("Accuracy", percent(accuracies[step]), `${percent(accuracies[0])} unpruned`),
      readout(
        "MACs left",
        percent(data.macs[step] / data.macs[0], 0),
        `${data.macs[step].toLocaleString("en")} an image`,
      ),
    );
    const band = data.band[model.get("repair")];
    const [low, high] = band[step].map((share) => percent(share));
    key.textContent =
      `Blue: your choice. Grey: the range of ${data.orders} random orders with the same repair. ` +
      `Here they ${low === high ? `all score ${low}` : `score from ${low} to ${high}`}.`;
    drawChart(chart, data, accuracies, band, step);
    classes.replaceChildren(...sufferers(data, hits[0], hits[step]));
    heading.textContent = classes.children.length
      ? "The classes that suffer most: right answers, before and after"
      : "No class suffers";
  }
  follow(model, ["ranking", "repair", "removed"], draw);
  new ResizeObserver(draw).observe(chart);
}

export default { render };
