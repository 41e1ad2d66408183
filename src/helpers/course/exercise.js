// An exercise. All the student's answers are stored together, so that one download has them all.

const answers = storedValue("localStorage", "exercises", "book");

/** A notebook with every stored answer, which `xaibook mark` reads. */
function downloadAnswers(current) {
  const cell = (source) => ({
    cell_type: "code",
    metadata: {},
    execution_count: null,
    outputs: [],
    source,
  });
  const cells = Object.entries({ ...answers.read(), ...current }).flatMap(([name, code]) => [
    cell(code),
    cell(`from xaibook.course import check\n\ncheck(${name})`),
  ]);
  const notebook = JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 4 }, null, 1);
  const href = URL.createObjectURL(new Blob([notebook], { type: "application/x-ipynb+json" }));
  tag("a", { href, download: "answers.ipynb" }).click();
}

function hintList(hints) {
  const list = tag("ol", { class: "xe-hints", "aria-live": "polite" });
  const label = () => `Hint ${list.children.length + 1} of ${hints.length}`;
  const next = button(label(), () => {
    list.append(tag("li", {}, ...withCode(hints[list.children.length])));
    next.disabled = list.children.length === hints.length;
    next.textContent = next.disabled ? "No more hints" : label();
  });
  return { list, next };
}

function render({ model, el }) {
  const data = model.get("data");
  const runner = whoRuns(model);
  const status = statusLine(model);
  const mark = tag("div", { class: "xl-answer", "aria-live": "polite" });
  const moral = () => tag("p", {}, ...withCode(data.moral));
  let code = answers.read()?.[data.name] ?? data.starter;
  let number = model.get("answer").number;

  function edit(text) {
    code = text;
    answers.write({ ...answers.read(), [data.name]: code === data.starter ? undefined : code });
    show();
  }

  function check() {
    if (runner === "nobody" || root.getAttribute("aria-busy") === "true") return;
    const request = { code, number: ++number };
    show();
    const asFailure = (message) => ({ passed: false, message });
    submitCode(model, request, { kind: "exercise", name: data.name }, asFailure);
  }

  /** A failure stays in view while the student mends it. A pass is only for the code that passed. */
  function show() {
    const answer = model.get("answer");
    const busy = answer.number < number;
    const passed = !busy && answer.passed && answer.code === code;
    root.setAttribute("aria-busy", busy);
    root.dataset.passed = Boolean(passed);
    status.setBusy(busy);
    const parts = [];
    if (!busy && answer.output) parts.push(tag("pre", { class: "xl-output" }, answer.output));
    if (passed) {
      parts.push(tag("div", { class: "xe-mark xe-passed" }, tag("b", {}, answer.message), moral()));
    } else if (!busy && answer.passed === false) {
      const likely = answer.mistake
        ? [tag("p", {}, tag("b", {}, "Likely mistake. "), ...withCode(answer.mistake))]
        : [];
      parts.push(tag("div", { class: "xe-mark" }, tag("pre", {}, answer.message), ...likely));
    }
    const text = parts.map((part) => part.textContent).join("");
    if (text !== mark.textContent) mark.replaceChildren(...parts);
  }

  const box = codeBox(model, { code, label: `Your ${data.name}`, onChange: edit, onRun: check });
  const checkButton = button("Check", check, { class: "xl-button xl-primary" });
  checkButton.disabled = runner === "nobody";
  const hints = hintList(data.hints);
  const startAgain = button("Start again", () => {
    if (code !== data.starter && !confirm("Replace your answer with the starter?")) return;
    box.replace(data.starter);
    edit(data.starter);
  });
  const download = button("Download my answers", () => downloadAnswers({ [data.name]: code }));
  const solution = tag("details", {}, tag("summary", {}, "Show the solution"));
  const reveal = () =>
    solution.append(
      codeBox(model, { code: data.solution, label: "The solution" }).element,
      moral(),
    );
  solution.addEventListener("toggle", reveal, { once: true });

  const root = tag(
    "section",
    { class: "xw xl xe", "data-exercise": data.name, "aria-label": data.title },
    tag(
      "p",
      { class: "xl-title" },
      tag("span", {}, "Exercise"),
      data.title,
      tag("small", {}, `${data.minutes} minutes`),
    ),
    ...data.question
      .split(/\n\s*\n/)
      .map((text) => tag("p", { class: "xe-question" }, ...withCode(text))),
    box.element,
    tag(
      "p",
      { class: "xw-note xl-keys" },
      "Shift+Enter checks it. Escape, then Tab, leaves the editor.",
    ),
    tag(
      "div",
      { class: "xl-tools" },
      checkButton,
      hints.next,
      startAgain,
      download,
      status.element,
    ),
    mark,
    hints.list,
    solution,
  );
  el.append(Object.assign(root, { model }));
  model.on("change:answer", show);
  show();
  // Most readers pass an exercise by, so Python starts only once one is touched.
  const start = () => pagePython().warmUp();
  if (runner === "page") root.addEventListener("focusin", start, { once: true });
}

export default { render };
