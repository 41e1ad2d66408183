// An editable cell. The reader's edit is stored as it is typed, so that nothing can cost them it.

function render({ model, el }) {
  const data = model.get("data");
  const runner = whoRuns(model);
  const stored = storedValue("localStorage", `${data.module}.${data.name}`);
  const channel = labChannel(data.lab);
  const status = statusLine(model);
  const output = tag("pre", { class: "xl-output", tabindex: 0, "aria-label": "Output" });
  const error = tag("p", { class: "xl-error" });
  const fromLab = tag("p", { class: "xl-sentence", hidden: "" });
  const fromLink = tag("div", { class: "xl-notice" });
  const stale = tag("p", { class: "xw-note" }, "The code has changed since it last ran.");
  let code = stored.read() ?? data.code;
  let number = model.get("answer").number;

  function edit(text) {
    code = text;
    stored.write(code === data.code ? null : code);
    stale.hidden = code === model.get("answer").code;
  }

  function replace(text) {
    box.replace(text);
    edit(text);
  }

  function run() {
    if (runner === "nobody" || root.getAttribute("aria-busy") === "true") return;
    const request = { code, number: ++number };
    show();
    const asFailure = (error) => ({ output: "", error });
    submitCode(model, request, { kind: "cell", module: data.module }, asFailure);
  }

  function show() {
    const answer = model.get("answer");
    const busy = answer.number < number;
    root.setAttribute("aria-busy", busy);
    status.setBusy(busy);
    output.textContent = busy ? "" : answer.output;
    error.textContent = busy ? "" : answer.error;
    stale.hidden = busy || code === answer.code;
    fromLab.hidden = true;
  }

  function answered() {
    show();
    const answer = model.get("answer");
    if (data.lab && !answer.error) channel.sendCode(answer.code === data.code ? "" : answer.code);
  }

  function showLabsSentence({ sentence, code: labsCode }) {
    fromLab.hidden = labsCode !== model.get("answer").code;
    fromLab.replaceChildren(tag("b", {}, "With this code, the lab says: "), sentence);
  }

  /** It stays out of the editor until the reader takes it, and then waits for Run. */
  function offer(linked) {
    const take = button("Put it in the editor", () => {
      replace(linked);
      fromLink.replaceChildren();
    });
    const warning = "This code came with the link, and has not run. Read it before you run it.";
    const dismiss = button("Dismiss", () => fromLink.replaceChildren());
    const tools = tag("div", { class: "xl-tools" }, take, dismiss);
    fromLink.replaceChildren(
      tag("p", {}, warning),
      tag("pre", { class: "xl-output" }, linked),
      tools,
    );
  }

  const box = codeBox(model, {
    code,
    label: `The code of ${data.name}`,
    onChange: edit,
    onRun: run,
  });
  const runButton = button("Run", run, { class: "xl-button xl-primary" });
  const restore = button("Restore the book's", () => {
    replace(data.code);
    run();
  });
  runButton.disabled = runner === "nobody";
  const keys = "Shift+Enter runs it. Escape, then Tab, leaves the editor.";
  const root = tag(
    "section",
    { class: "xw xl", "data-cell": data.name, "aria-label": `Edit ${data.name}` },
    tag("p", { class: "xl-title" }, tag("span", {}, "Edit"), tag("code", {}, data.name)),
    fromLink,
    box.element,
    tag("p", { class: "xw-note xl-keys" }, keys),
    tag("div", { class: "xl-tools" }, runButton, restore, status.element),
    tag("div", { class: "xl-answer", "aria-live": "polite" }, stale, output, error, fromLab),
  );
  el.append(Object.assign(root, { model }));
  model.on("change:answer", answered);
  show();
  if (runner === "page") whenNear(root, () => pagePython().warmUp());
  const listening = [channel.onOffer(offer), channel.onSentence(showLabsSentence)];
  return () => listening.forEach((stop) => stop());
}

export default { render };
