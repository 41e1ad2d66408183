/* global Search */ // Sphinx's own, on the search page.
// Under an equation or a listing that is wider than the page, say that it scrolls.
function cueScrolling() {
  const wide = "div.math, .cell_output pre, section > :not(.cell) > .highlight pre";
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

// A command wraps, and a browser would end a line after the hyphens of an option.
function keepOptionsWhole() {
  for (const command of document.querySelectorAll(".highlight-sh pre")) {
    for (const word of [...command.childNodes]) {
      if (word.nodeType !== Node.TEXT_NODE || !word.data.startsWith("-")) continue;
      const option = Object.assign(document.createElement("span"), { className: "option-name" });
      word.replaceWith(option);
      option.append(word);
    }
  }
}

// The theme never breaks a word of code, though it may be wider than a phone.
function markLongWords() {
  const LETTERS_ON_A_PHONE = 32;
  for (const word of document.querySelectorAll("article code span.pre")) {
    word.classList.toggle("long-word", word.textContent.length > LETTERS_ON_A_PHONE);
  }
}

/** LaTeX as plain text, near enough for an excerpt: `\(\gamma^2\)` reads "gamma^2". */
const withoutMarkup = (latex) =>
  latex.replace(/\\(?:[()[\],;!]|text\w*|math\w*|left|right|begin{\w+}|end{\w+})|[{}\\]/g, "");

// List a page once, at its best match, and quote its prose rather than its folded code.
function tidySearch() {
  const { _performSearch: find, htmlToText: read } = Search;
  const isTerm = (anchor) => Boolean(anchor?.startsWith("#term-"));

  Search._performSearch = (...query) => {
    const results = find(...query); // The best is last.
    const best = new Map();
    for (const result of results) {
      const [page, title, anchor, kind] = result; // Only a name in the API has a kind.
      const key = kind ? title : page;
      const heldAnchor = best.get(key)?.[2];
      // In the glossary, a term's own entry beats the page as a whole.
      if (isTerm(anchor) || !isTerm(heldAnchor)) best.set(key, result);
    }
    const kept = new Set(best.values());
    return results.filter((result) => kept.has(result));
  };

  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const unwanted = "details.hide, svg, noscript, .onlyprint, .bd-header-article, .headerlink";
    page.querySelectorAll(unwanted).forEach((part) => part.remove());
    for (const maths of page.querySelectorAll(".math")) {
      maths.textContent = withoutMarkup(maths.textContent);
    }
    const term = isTerm(anchor) && page.getElementById(anchor.slice(1));
    if (term) return `${term.textContent}: ${term.nextElementSibling.textContent}`;
    return read(page.documentElement.outerHTML, anchor);
  };
}

cueScrolling();
keepOptionsWhole();
markLongWords();
tidySearch();
