/* global Search */ // Sphinx's own, on the search page.
// Under a table or an equation that is wider than the page, say that it scrolls.
function cueScrolling() {
  const wide =
    "figure.table > div, .pst-scrollable-table-container, div.math, .cell_output pre, .xs-rows";
  for (const box of document.querySelectorAll(`article :is(${wide})`)) {
    const cue = Object.assign(document.createElement("p"), {
      className: "scroll-cue",
      hidden: true,
    });
    cue.textContent = "Scroll sideways for the rest →";
    box.after(cue);
    const update = () => {
      cue.hidden = box.scrollWidth <= box.clientWidth + 2;
      box.tabIndex = cue.hidden ? -1 : 0;
    };
    new ResizeObserver(update).observe(box);
  }
}

// List a page once, at its best match, and quote its prose rather than its folded code.
function tidySearch() {
  const { _performSearch: find, htmlToText: read } = Search;
  Search._performSearch = (...query) => {
    const results = find(...query); // The best is last. Only a name in the API has a kind.
    const key = ([page, title, , kind]) => (kind ? title : page);
    return results.filter(
      (one, i) => !results.slice(i + 1).some((other) => key(other) === key(one)),
    );
  };
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    page
      .querySelectorAll("details.hide, svg, .onlyprint, .bd-header-article")
      .forEach((part) => part.remove());
    return read(page.documentElement.outerHTML, anchor);
  };
}

cueScrolling();
tidySearch();
