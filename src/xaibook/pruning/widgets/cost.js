const COSTS = { milliseconds: "Time for one input", megabytes: "File size" };
const UNITS = { milliseconds: "ms", megabytes: "MB" };
const AGAINST = { macs: "Multiply-accumulates", latency: "Measured latency" };
const MEASURES = { width: "Channels", macs: "Multiply-accumulates" };

/** Round shares, a tenth or a fifth apart, that cover the values. */
function ticks(values) {
  const [least, most] = [Math.min(...values), Math.max(1, ...values)];
  const step =
    [0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((size) => most - least <= 5 * size) ??
    Math.ceil(most / 5);
  const first = Math.max(0, Math.floor(least / step - 0.01));
  const count = Math.ceil(most / step - 1e-9) - first;
  return [...Array(count + 1).keys()].map((i) => (first + i) * step);
}

function candidateBars(model, { candidates, ship }) {
  if (!candidates.length) return [];
  const bars = tag("div", { class: "xw-labelled-bars xw-candidates" });
  follow(model, ["cost"], () => {
    const cost = model.get("cost");
    const most = Math.max(...candidates.map((row) => row[cost]));
    bars.replaceChildren(
      ...candidates.flatMap((row) => {
        const colour = row.name === ship ? "--xw-alert" : "--xw-accent";
        const style = `width:${(100 * row[cost]) / most}%;background:var(${colour})`;
        const figure = row[cost] >= 100 ? Math.round(row[cost]) : row[cost].toPrecision(3);
        return [
          tag("span", {}, row.name),
          tag("div", {}, tag("i", { style })),
          tag("span", {}, `${figure} ${UNITS[cost]}, agrees ${percent(row.agreement)}`),
        ];
      }),
    );
  });
  return [
    tag("div", { class: "xw-row" }, menu(model, "cost", "Show each candidate's", COSTS)),
    bars,
    tag("p", { class: "xw-note" }, "Shorter is better. Orange: the one to ship."),
  ];
}

function tradeOff(model, { curve, kept }) {
  if (curve.filter((point) => !point.distilled).length < 2) return [];
  const chart = shape("svg", {
    class: "xw-chart",
    role: "img",
    "aria-label": "Agreement with the original at each budget",
  });
  const original = { macs: 1, latency: 1, agreement: 1, low: 1, high: 1, distilled: false };
  const gap = (point) => Math.abs(point.macs - kept);
  const chosen = curve.reduce((best, point) => (gap(point) <= gap(best) ? point : best));
  const points = [...curve, original];
  function draw() {
    const key = model.get("against");
    const format = (share) => percent(share, 0);
    const [x, y] = axes(
      chart,
      {
        label: `${AGAINST[key]} (original: 100%)`,
        ticks: ticks(points.map((point) => point[key])),
        format,
      },
      { label: "Held-out agreement", ticks: ticks(points.map((point) => point.low)), format },
    );
    const path = points
      .filter((point) => !point.distilled)
      .map((point) => `${x(point[key])},${y(point.agreement)}`);
    chart.append(shape("polyline", { class: "xw-line", points: path.join(" ") }));
    for (const point of points) {
      const fill = `fill:var(${point === chosen ? "--xw-alert" : "--xw-accent"})`;
      const says = `${percent(point.macs)} of the MACs, ${percent(point.latency, 0)} of the time: ${percent(point.agreement)}`;
      chart.append(
        shape("rect", {
          class: "xw-band",
          x: x(point[key]) - 3,
          y: y(point.high),
          width: 6,
          height: y(point.low) - y(point.high),
        }),
        shape(
          "circle",
          { cx: x(point[key]), cy: y(point.agreement), r: 5, style: fill },
          shape("title", {}, says),
        ),
      );
      if (point.distilled)
        chart.append(
          shape(
            "text",
            { x: x(point[key]) - 9, y: y(point.agreement) + 4, "text-anchor": "end" },
            "distilled",
          ),
        );
    }
  }
  follow(model, ["against"], draw);
  new ResizeObserver(draw).observe(chart);
  return [
    tag("div", { class: "xw-row" }, menu(model, "against", "Show agreement against", AGAINST)),
    chart,
    tag(
      "p",
      { class: "xw-note" },
      "Orange: this result. Top right: the original. Grey: 95% intervals, on the inputs held out of calibration.",
    ),
  ];
}

function changedAnswers({ changed, changes, pictures, agreement }) {
  if (!changed.length) return [];
  const cards = changed.map((row, i) =>
    tag(
      "figure",
      { style: "overflow-wrap:anywhere" },
      ...(pictures[i]
        ? [tag("img", { src: pictures[i], alt: `Input ${row.input}`, style: "width:100%" })]
        : []),
      tag(
        "figcaption",
        {},
        `Was ${row.before}. Now `,
        tag("b", {}, row.after),
        row.label ? `. Label: ${row.label}.` : ".",
        ...(pictures[i] ? [] : [tag("br"), tag("small", {}, String(row.input))]),
      ),
    ),
  );
  cards.forEach((card, i) => (card.title = changed[i].input));
  const grid = tag(
    "div",
    {
      style:
        "display:grid;grid-template-columns:repeat(auto-fill,minmax(110px,1fr));gap:10px;margin-top:8px",
    },
    ...cards,
  );
  const some = changes > changed.length ? `. The first ${changed.length}` : "";
  const title = `Pruning changed the answer for ${changes.toLocaleString("en")} of ${agreement.inputs.toLocaleString("en")} inputs${some}`;
  return [tag("details", pictures.length ? { open: "" } : {}, tag("summary", {}, title), grid)];
}

function widths(model, { layers }) {
  const bars = tag("div", { class: "xw-labelled-bars" });
  follow(model, ["measure"], () => {
    const [before, after] = ["before", "after"].map((when) =>
      layers.map((layer) => layer[`${model.get("measure")}_${when}`]),
    );
    const part = (size, colour) =>
      tag("i", { style: `width:${(100 * size) / Math.max(...before)}%;background:var(${colour})` });
    bars.replaceChildren(
      ...layers.flatMap(({ layer }, i) => [
        tag("span", {}, layer),
        tag("div", {}, part(after[i], "--xw-accent"), part(before[i] - after[i], "--xw-alert")),
        tag(
          "span",
          {},
          model.get("measure") === "width"
            ? `${after[i]} of ${before[i]}`
            : percent(after[i] / before[i], 0),
        ),
      ]),
    );
  });
  return [
    tag("div", { class: "xw-row" }, menu(model, "measure", "Show each layer's", MEASURES)),
    bars,
    tag("p", { class: "xw-note" }, "Blue: kept. Orange: removed."),
  ];
}

function render({ model, el }) {
  const data = model.get("data");
  el.append(
    tag(
      "div",
      { class: "xw" },
      ...candidateBars(model, data),
      ...tradeOff(model, data),
      ...changedAnswers(data),
      ...widths(model, data),
    ),
  );
}

export default { render };
