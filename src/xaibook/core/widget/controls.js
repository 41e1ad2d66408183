// Shared by every widget. Children are appended as nodes or as text, never parsed as HTML.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// After Back, a browser would put old values into the controls without telling the model.
const forgetful = (name) =>
  ["input", "select", "textarea"].includes(name) ? { autocomplete: "off" } : {};

const tag = (name, attributes = {}, ...children) =>
  fill(document.createElement(name), { ...forgetful(name), ...attributes }, children);

const shape = (name, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

/** A share in per cent, with more `decimals` if need be: only none reads 0%, and only all 100%. */
function percent(share, decimals = 1) {
  const ROUNDING_ERROR = 1e-9;
  const distance = Math.min(Math.abs(share), Math.abs(1 - share));
  const shown = () => (100 * share).toFixed(decimals);
  while (distance > ROUNDING_ERROR && [0, 100].includes(Number(shown()))) decimals++;
  return `${shown()}%`;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

function store(model, name, value) {
  model.set(name, value);
  model.save_changes();
}

/** Call `draw` now, and again whenever one of the named traits changes. */
function follow(model, names, draw) {
  for (const name of names) model.on(`change:${name}`, draw);
  draw();
}

/** A drop-down list. `options` maps each value to the text shown for it. */
function menu(model, name, label, options) {
  const items = Object.entries(options).map(([value, text]) => tag("option", { value }, text));
  const select = tag("select", { name }, ...items);
  select.addEventListener("change", () => store(model, name, select.value));
  follow(model, [name], () => (select.value = model.get(name)));
  return tag("label", { class: "xw-control" }, tag("span", {}, label), select);
}

/** A slider that stops at each of `values`, and shows `describe(value)`. */
function slider(model, name, label, values, describe = String) {
  const input = tag("input", { type: "range", name, min: 0, max: values.length - 1 });
  const shown = tag("b");
  input.addEventListener("input", () => store(model, name, values[input.valueAsNumber]));
  follow(model, [name], () => {
    input.value = values.indexOf(model.get(name));
    shown.textContent = describe(model.get(name));
    input.setAttribute("aria-valuetext", shown.textContent);
  });
  return tag("label", { class: "xw-control xw-wide" }, tag("span", {}, `${label} `, shown), input);
}

function checkbox(model, name, label) {
  const input = tag("input", { type: "checkbox", name });
  input.addEventListener("change", () => store(model, name, input.checked));
  follow(model, [name], () => (input.checked = model.get(name)));
  return tag("label", { class: "xw-check" }, input, label);
}

/** A large figure, between its name and a remark. */
const readout = (label, value, remark = "") =>
  tag(
    "div",
    { class: "xw-readout" },
    tag("span", {}, label),
    tag("b", {}, value),
    tag("span", {}, remark),
  );

/**
 * Draw axes into an SVG element, at its real size so that text stays readable on a phone.
 * `across` and `up` are {label, ticks, format}. Returns the functions from data to pixels.
 */
function axes(svg, across, up) {
  const width = svg.clientWidth || 600;
  const height = svg.clientHeight || 240;
  const scale = (ticks, from, to) => (value) =>
    from + ((to - from) * (value - ticks[0])) / (ticks.at(-1) - ticks[0]);
  const plot = { left: 56, right: width - 18, top: 10, bottom: height - 38 }; // Labels get the rest.
  const x = scale(across.ticks, plot.left, plot.right);
  const y = scale(up.ticks, plot.bottom, plot.top);
  const text = (at, content) => shape("text", { "text-anchor": "middle", ...at }, content);
  svg.replaceChildren(
    ...up.ticks.flatMap((tick) => [
      shape("line", { class: "xw-grid", x1: plot.left, x2: plot.right, y1: y(tick), y2: y(tick) }),
      text({ x: plot.left - 6, y: y(tick) + 4, "text-anchor": "end" }, (up.format ?? String)(tick)),
    ]),
    ...across.ticks.map((tick) =>
      text({ x: x(tick), y: plot.bottom + 16 }, (across.format ?? String)(tick)),
    ),
    text({ x: (plot.left + plot.right) / 2, y: height - 4 }, across.label),
    text({ transform: `translate(11 ${(plot.top + plot.bottom) / 2}) rotate(-90)` }, up.label),
  );
  return [x, y];
}

/** A slider over `count` frames, with a button that plays them. */
function scrubber(model, name, label, count, describe, milliseconds) {
  const button = tag("button", { type: "button", class: "xw-play" }, "Play");
  let timer = 0;
  function toggle() {
    if (timer) {
      clearInterval(timer);
      timer = 0;
    } else {
      timer = setInterval(advance, milliseconds);
    }
    button.textContent = timer ? "Pause" : "Play";
  }
  function advance() {
    store(model, name, (model.get(name) + 1) % count);
    if (model.get(name) === count - 1 || !button.isConnected) toggle();
  }
  button.addEventListener("click", toggle);
  return tag(
    "div",
    { class: "xw-scrubber" },
    button,
    slider(model, name, label, [...Array(count).keys()], describe),
  );
}

/** A key: each of `names` after a square of its RGB colour. */
const swatches = (names, colours) =>
  tag(
    "p",
    { class: "xw-note xw-key" },
    ...names.map((name, i) =>
      tag("span", {}, tag("i", { style: `background:rgb(${colours[i]})` }), name),
    ),
  );

// Tell JupyterLab that the keys pressed in a widget, such as a slider's arrows, are not its shortcuts.
// It matches its shortcuts against the focused element first, so the mark must be on that very one.
document.addEventListener("focusin", ({ target }) => {
  if (target.closest?.(".xw")) target.setAttribute("data-lm-suppress-shortcuts", "true");
});
