const NARROW = 500; // In pixels. A narrower sheet has half as many tiles in a row.
const LIGHT_CELL = 0.22; // A cell above this value is light enough for black figures.

const grey = (value) => `hsl(0 0% ${100 * Math.sqrt(value)}%)`;

/** Enough decimals to show the gap between two maxima, if there is one. */
function decimalsFor(first, second) {
  let decimals = 3;
  while (first !== second && decimals < 20 && first.toFixed(decimals) === second.toFixed(decimals))
    decimals++;
  return decimals;
}

function mapFigure(values, columns, title, decimals) {
  const peak = Math.max(...values);
  const cells = values.map((value) =>
    tag(
      "span",
      {
        class: value === peak ? "xw-peak" : "",
        style: `background:${grey(value)};color:${value > LIGHT_CELL ? "#000" : "#fff"}`,
      },
      value.toFixed(2).replace(/^0/, ""),
    ),
  );
  const grid = tag(
    "div",
    { class: "xw-cells", style: `grid-template-columns:repeat(${columns},1fr)` },
    ...cells,
  );
  return tag(
    "figure",
    {},
    grid,
    tag("figcaption", {}, `${title}: maximum `, tag("b", {}, peak.toFixed(decimals))),
  );
}

const tilesInARow = (canvas) => (canvas.clientWidth && canvas.clientWidth < NARROW ? 16 : 32);

/** All the maps as small tiles, each underlined if the mask leaves its maximum alone. */
function drawSheet(canvas, maps, unchanged, columns, chosen) {
  const across = tilesInARow(canvas);
  const cell = 8; // In pixels.
  const rows = maps[0].length / columns;
  const [wide, tall] = [(columns + 1) * cell, (rows + 2) * cell];
  canvas.width = across * wide;
  canvas.height = Math.ceil(maps.length / across) * tall;
  const pen = canvas.getContext("2d");
  const box = (colour, ...place) => {
    pen.fillStyle = colour;
    pen.fillRect(...place);
  };
  maps.forEach((values, rank) => {
    const left = (rank % across) * wide + cell / 2;
    const top = Math.floor(rank / across) * tall + cell / 2;
    if (rank === chosen) box("#e0690f", left - cell / 2, top - cell / 2, wide, tall);
    if (unchanged[rank]) box("#1f83c4", left, top + rows * cell, columns * cell, cell);
    values.forEach((value, i) =>
      box(
        grey(value),
        left + (i % columns) * cell,
        top + Math.floor(i / columns) * cell,
        cell,
        cell,
      ),
    );
  });
}

function render({ model, el }) {
  const data = model.get("data");
  const values = new Float32Array(Uint8Array.from(atob(data.maps), (c) => c.charCodeAt(0)).buffer);
  const size = data.mask.length;
  const count = data.kernels.length;
  const ranks = [...data.kernels.keys()];

  const buttons = data.pictures.map((src, image) => {
    const button = tag(
      "button",
      { class: "xw-pick", type: "button", name: "image" },
      tag("img", { src, alt: data.captions[image], width: 44 }),
    );
    button.addEventListener("click", () => store(model, "image", image));
    return button;
  });
  const detail = tag("div", { class: "xw-row" });
  const verdict = tag("p", { "aria-live": "polite" });
  const sheet = tag("canvas", {
    role: "img",
    "aria-label": "Every kernel's map",
    style: "width:100%;cursor:pointer",
  });
  sheet.addEventListener("click", ({ offsetX, offsetY }) => {
    const across = tilesInARow(sheet);
    const row = Math.floor((offsetY / sheet.clientHeight) * Math.ceil(count / across));
    const rank = row * across + Math.floor((offsetX / sheet.clientWidth) * across);
    if (rank in ranks) store(model, "rank", rank);
  });
  const key = tag("p", { class: "xw-note" });
  el.append(
    tag(
      "div",
      { class: "xw" },
      tag(
        "div",
        { class: "xw-row", style: "gap:2px", role: "group", "aria-label": "Image" },
        ...buttons,
      ),
      slider(
        model,
        "rank",
        "Kernel, vaguest first:",
        ranks,
        (rank) => `rank ${rank + 1} of ${count}`,
      ),
      detail,
      verdict,
      checkbox(model, "masked", "Mask every map below"),
      sheet,
      key,
    ),
  );

  function draw() {
    const image = model.get("image");
    const rank = model.get("rank");
    const plain = ranks.map((k) => [
      ...values.subarray((image * count + k) * size, (image * count + k + 1) * size),
    ]);
    const masked = plain.map((map) => map.map((value, i) => value * data.mask[i]));
    const unchanged = ranks.map((k) => Math.max(...plain[k]) === Math.max(...masked[k]));
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === image));
    const picture = tag("img", {
      src: data.pictures[image],
      alt: "",
      style: "width:100%;image-rendering:pixelated",
    });
    const decimals = decimalsFor(Math.max(...plain[rank]), Math.max(...masked[rank]));
    detail.replaceChildren(
      mapFigure(plain[rank], data.columns, "Its map", decimals),
      mapFigure(masked[rank], data.columns, "Masked", decimals),
      tag(
        "figure",
        { style: "max-width:50%" },
        picture,
        tag("figcaption", {}, data.captions[image]),
      ),
    );
    const peak = unchanged[rank]
      ? "on the border, so the mask changes nothing"
      : "in the centre, so the mask lowers its maximum";
    verdict.replaceChildren(
      `Kernel ${data.kernels[rank]} peaks ${peak}: `,
      tag("b", {}, `c = ${Number(unchanged[rank])}`),
      `. It has c = 1 on ${percent(data.vagueness[rank], 0)} of the calibration images.`,
    );
    drawSheet(sheet, model.get("masked") ? masked : plain, unchanged, data.columns, rank);
    key.textContent = `All ${count} maps, vaguest first. A blue bar marks the ${sum(unchanged)} with c = 1 for this image. Click one to open it.`;
  }
  follow(model, ["image", "rank", "masked"], draw);
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(el);
}

export default { render };
