// No table is cut off. One that does not fit its box is set smaller, or else stacked: each row
// becomes a block of labelled values. A report's page and the book both run this, with `tables.css`.

{
  // Such as "7.2 ms", "3.6e-07" or "65% (63–67%)", which must not break.
  const FIGURE = /^[-−+]?\d(.{0,8}|[^a-z]{0,16})$/i;
  const PHRASE_LETTERS = 18; // A longer text takes a whole line of a stacked row.
  const FEWEST_LETTERS = 8; // In a stacked row's column.
  const SENTENCE_LETTERS = 60;
  const SENTENCE_PIXELS = 140; // In less, a sentence has only a word or two on each line.
  const PHONE_PIXELS = 500;

  const textOf = (cell) => cell.textContent.trim();
  const isCramped = (cell) =>
    textOf(cell).length > SENTENCE_LETTERS && cell.offsetWidth < SENTENCE_PIXELS;

  /** Give each cell its column's name. A column of long texts will take whole lines. */
  function label(table) {
    const [header, ...rows] = table.rows;
    header.classList.add("xt-header");
    const unbroken = []; // What a stacked row's columns must be wide enough for.
    for (const heading of header.cells) {
      const cells = rows.map((row) => row.cells[heading.cellIndex]);
      const isProse = cells.some((cell) => textOf(cell).length > PHRASE_LETTERS);
      if (!isProse && heading.cellIndex > 0) {
        unbroken.push(...textOf(heading).split(" "), ...cells.map(textOf));
      }
      for (const cell of cells) {
        cell.dataset.column = textOf(heading);
        cell.classList.toggle("xt-figure", FIGURE.test(textOf(cell)));
        cell.classList.toggle("xt-prose", isProse);
        cell.classList.toggle("xt-blank", !textOf(cell) && !cell.querySelector("img"));
      }
    }
    const letters = unbroken.reduce((most, text) => Math.max(most, text.length), FEWEST_LETTERS);
    table.style.setProperty("--xt-letters", letters);
  }

  function fits(table) {
    const box = table.parentElement;
    if (box.scrollWidth > box.clientWidth + 1) return false;
    return box.clientWidth > PHONE_PIXELS || ![...table.querySelectorAll("td")].some(isCramped);
  }

  function fit(table) {
    table.classList.remove("xt-compact", "xt-stacked");
    if (fits(table)) return;
    table.classList.add("xt-compact");
    if (!fits(table)) table.classList.replace("xt-compact", "xt-stacked");
  }

  function keepFitted(table) {
    label(table);
    fit(table);
    const box = table.parentElement;
    let width = box.clientWidth;
    new ResizeObserver(() => {
      if (box.clientWidth === width) return;
      width = box.clientWidth;
      requestAnimationFrame(() => fit(table));
    }).observe(box);
    globalThis.MathJax?.startup?.promise?.then(() => fit(table)); // Typesetting changes widths.
  }

  addEventListener("DOMContentLoaded", () => {
    const tables = ".xr table, figure.table table, .pst-scrollable-table-container > table";
    document.querySelectorAll(tables).forEach(keepFitted);
  });
}
