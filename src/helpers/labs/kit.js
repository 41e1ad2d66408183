// What the labs' drawings share: buttons, dragging and painting, animation, and pictures.

function button(label, action, attributes = {}) {
  const element = tag("button", { type: "button", class: "xl-button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/** A row of buttons, of which one is pressed. `options` maps each value to its label. */
function chips(label, options, choose) {
  const buttons = Object.entries(options).map(([value, text]) =>
    button(text, () => choose(value), { class: "xw-chip", value }),
  );
  const group = { class: "xw-chips", role: "group", "aria-label": label };
  function press(value) {
    for (const chip of buttons) chip.setAttribute("aria-pressed", chip.value === value);
  }
  return { element: tag("div", group, ...buttons), press };
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Follow a mouse, pen or finger from where it presses `element`. `move` gets x and y, as shares of
 * the width and height of `area`, and whether this is the press itself.
 */
function onDrag(element, move, area = element) {
  const report = (event, first) => {
    const box = area.getBoundingClientRect();
    const x = (event.clientX - box.left) / box.width;
    const y = (event.clientY - box.top) / box.height;
    move(clamp(x, 0, 1), clamp(y, 0, 1), first);
  };
  let pointer = null;
  element.style.touchAction = "none";
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointer = event.pointerId;
    element.setPointerCapture(pointer);
    report(event, true);
  });
  element.addEventListener("pointermove", (event) => {
    if (event.pointerId === pointer) report(event, false);
  });
  element.addEventListener("lostpointercapture", () => (pointer = null));
}

/** Call `move` with a step across and a step down, each −1, 0 or 1, for an arrow key. */
function onArrows(element, move) {
  const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  element.setAttribute("tabindex", 0);
  element.addEventListener("keydown", (event) => {
    if (!(event.key in steps)) return;
    event.preventDefault();
    move(...steps[event.key]);
  });
}

/**
 * A grid to paint on, by dragging or with the arrow keys and Space, laid over `picture`.
 * `paint` gets a cell's number along the rows, and whether it begins a stroke.
 * `describe` gives a cell's words, for a screen reader. `onKey`, if given, gets any other key.
 */
function paintable(picture, { rows, columns, label, paint, describe, onKey }) {
  const size = `width:${100 / columns}%;height:${100 / rows}%`;
  const cursor = tag("div", { class: "xl-cursor", style: size });
  const spoken = tag("span", { class: "xl-unseen", "aria-live": "polite" });
  const help = `${label} Arrow keys move, and Space paints.`;
  const attributes = { class: "xl-surface", role: "application", "aria-label": help };
  const surface = tag("div", attributes, picture, cursor, spoken);
  let [row, column] = [0, 0];

  function moveTo(newRow, newColumn) {
    row = clamp(Math.floor(newRow), 0, rows - 1);
    column = clamp(Math.floor(newColumn), 0, columns - 1);
    cursor.style.left = `${(100 * column) / columns}%`;
    cursor.style.top = `${(100 * row) / rows}%`;
  }
  const here = () => row * columns + column;
  const speak = () =>
    (spoken.textContent = `Row ${row + 1}, column ${column + 1}: ${describe(here())}`);

  onDrag(surface, (x, y, first) => {
    const [fromRow, fromColumn] = [row, column];
    moveTo(y * rows, x * columns);
    if (first) return paint(here(), true);
    // A quick stroke skips cells, so fill in those between.
    const [down, across] = [row - fromRow, column - fromColumn];
    const steps = Math.max(Math.abs(down), Math.abs(across));
    for (let step = 1; step <= steps; step++) {
      moveTo(fromRow + (down * step) / steps + 0.5, fromColumn + (across * step) / steps + 0.5);
      paint(here(), false);
    }
  });
  onArrows(surface, (across, down) => {
    moveTo(row + down, column + across);
    speak();
  });
  surface.addEventListener("keydown", (event) => {
    if (event.key === " " || event.key === "Enter") {
      event.preventDefault();
      paint(here(), true);
    } else {
      onKey?.(event.key.toLowerCase(), here());
    }
    speak();
  });
  moveTo(0, 0);
  return surface;
}

const wantsStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/**
 * Returns `play(count, perSecond, show)`, which calls `show` with each frame's number and ends
 * whatever it was playing before. With reduced motion it shows only the last frame.
 */
function animator() {
  let request = 0;
  function play(count, perSecond, show) {
    cancelAnimationFrame(request);
    if (wantsStillness()) return show(count - 1);
    const start = performance.now();
    let shown = -1;
    const tick = () => {
      const due = Math.floor(((performance.now() - start) * perSecond) / 1000);
      const frame = Math.min(due, count - 1);
      if (frame < count - 1) request = requestAnimationFrame(tick);
      if (frame !== shown) show(frame);
      shown = frame;
    };
    tick();
  }
  play.stop = () => cancelAnimationFrame(request);
  return play;
}

const decodedPictures = new WeakMap();

/**
 * Draw an array of uint8 from Python: (height, width, 3), or with 4 channels for transparency.
 * If it has a first axis of frames, `frame` picks one.
 */
function drawPixels(canvas, picture, frame = 0) {
  if (!decodedPictures.has(picture)) decodedPictures.set(picture, atob(picture.pixels));
  const bytes = decodedPictures.get(picture);
  const [height, width, channels] = picture.shape.slice(-3);
  const image = new ImageData(width, height);
  image.data.fill(255);
  let place = frame * height * width * channels;
  for (let pixel = 0; pixel < height * width; pixel++) {
    for (let channel = 0; channel < channels; channel++) {
      image.data[4 * pixel + channel] = bytes.charCodeAt(place++);
    }
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

/** A picture above its caption. */
const captioned = (picture, ...caption) =>
  tag("figure", {}, picture, tag("figcaption", {}, ...caption));

function onWidthChange(element, action) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(action);
  }).observe(element);
}

/** Call `action` once, when an element comes within `margin` of the window. */
function whenSeen(element, action, margin) {
  const observer = new IntersectionObserver(
    (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      action();
    },
    { rootMargin: margin },
  );
  observer.observe(element);
}

/** The same, when the reader is about to reach it. Touching it, or tabbing to it, scrolls there. */
const whenNear = (element, action) => whenSeen(element, action, "400px");
