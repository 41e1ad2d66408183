// What every lab has round its drawing: the prediction, the controls, the sentence and the tools.
// A drawing module ends with `export default labWidget(draw)`. See docs/labs.md.

const WORKING = "Working it out…";

/** In the built page, do as JupyterLab's kernel would: answer the newest controls and code. */
function answerInPage(model, isAnswered) {
  const data = model.get("data");
  let waiting = false;
  return async function respond() {
    if (waiting) return;
    waiting = true;
    const current = () => ({ controls: model.get("controls"), code: model.get("code") });
    let asked = null;
    const makeRequest = () => {
      waiting = false;
      asked = current();
      return isAnswered() ? null : { kind: "lab", module: data.module, ...asked };
    };
    try {
      const answer = await pagePython().ask(makeRequest, data);
      if (answer) model.set("answer", { ...asked, ...answer });
    } catch (error) {
      if (!asked) waiting = false; // Python failed to start, so the request was never made.
      if (!isAnswered()) model.set("answer", { ...(asked ?? current()), error: error.message });
    }
  };
}

function renderLab(draw, model, el) {
  const data = model.get("data");
  const runner = whoRuns(model);
  const names = Object.keys(data.controls);
  const identify = ({ controls, code }) =>
    JSON.stringify([names.map((name) => controls[name]), code]);
  const wanted = () => identify({ controls: model.get("controls"), code: model.get("code") });
  const isAnswered = () => identify(model.get("answer")) === wanted();

  const sentence = tag("p", { class: "xl-sentence", "aria-live": "polite" });
  const listeners = { controls: [], result: [], replay: [] };
  const placed = new Set();
  const lab = {
    scenery: data.scenery,
    sentence,
    get controls() {
      return model.get("controls");
    },
    set(changes) {
      const changed = { controls: { ...lab.controls, ...changes }, code: model.get("code") };
      if (identify(changed) !== wanted()) request(changed.controls, changed.code);
    },
    control(name) {
      placed.add(name);
      return labControl(name, data.controls[name], lab);
    },
    onControls: (listener) => listeners.controls.push(listener),
    onResult: (listener) => listeners.result.push(listener),
    onReplay: (listener) => listeners.replay.push(listener),
    /** Call the `onReplay` listeners when the next result has been drawn. */
    replayNext: () => (replayWanted = true),
  };
  let replayWanted = false;
  let drawn = null;
  let blink = 0;

  const stage = tag("div", { class: "xl-stage" });
  const notice = tag("p", { class: "xl-notice" });
  const yours = tag(
    "p",
    { class: "xl-notice" },
    `The lab is running your ${data.replaceable.join(" and ")}. `,
  );
  yours.append(button("Use the book's", () => request(lab.controls, "")));
  const status = statusLine(model);
  const root = tag("section", {
    class: "xw xl",
    "data-lab": data.name,
    "aria-label": data.title,
    ...OWN_KEYS,
  });
  const kept = storedValue("sessionStorage", data.name);
  const respond = runner === "page" ? answerInPage(model, isAnswered) : () => {};

  function request(controls, code) {
    notice.replaceChildren();
    model.set("controls", controls);
    model.set("code", code);
    model.save_changes();
    if (model.get("answer").error && isAnswered() && runner === "page") {
      model.set("answer", { controls: {}, code: "" }); // It was stopped, or failed: try it again.
    }
    showAnswer();
    respond();
  }

  function showControls() {
    for (const listener of listeners.controls) listener(lab.controls);
    if (runner === "page") kept.write(lab.controls);
    showAnswer();
  }

  /** An answer to earlier controls is drawn, so that a drag feels live, but is never spoken. */
  function showAnswer() {
    const answer = model.get("answer");
    const current = isAnswered();
    root.setAttribute("aria-busy", !current);
    root.classList.toggle("xl-failed", current && Boolean(answer.error));
    status.setBusy(!current);
    yours.hidden = !model.get("code");
    say(current ? (answer.error ?? answer.result.sentence) : null);
    if (answer.result && answer !== drawn) {
      drawn = answer;
      for (const listener of listeners.result) listener(answer.result, answer.controls);
    }
    if (current && answer.result) {
      prediction.settle();
      if (replayWanted) replay();
    }
  }

  /** With no text, the old sentence goes after a blink, so that a quick answer does not flicker. */
  function say(text) {
    labChannel(data.name).sendSentence(text ?? WORKING, model.get("code"));
    if (text === null) {
      blink ||= setTimeout(() => {
        sentence.style.minHeight = getComputedStyle(sentence).height;
        sentence.textContent = WORKING;
      }, 150);
      return;
    }
    clearTimeout(blink);
    blink = 0;
    sentence.style.minHeight = "";
    if (sentence.textContent !== text) sentence.textContent = text;
  }

  function replay() {
    replayWanted = false;
    for (const listener of listeners.replay) listener();
  }

  function tryIt(controls) {
    lab.replayNext();
    request({ ...data.opening, ...controls }, "");
  }

  /** Only known controls are taken, each of the type that it opens with. Python checks the rest. */
  function restore(controls) {
    const fits = (name) => controls[name]?.constructor === data.opening[name].constructor;
    const known = names.filter(fits).map((name) => [name, controls[name]]);
    request({ ...data.opening, ...Object.fromEntries(known) }, "");
  }

  const links = labLinks(data.name);
  function followLink() {
    if (!links.isGiven()) return;
    try {
      const { controls, code } = links.take();
      restore(controls);
      if (code && typeof code === "string") {
        labChannel(data.name).offer(code);
        notice.textContent =
          "The link also carries code. It waits in the cell below, and has not run.";
      }
    } catch {
      restore({});
      notice.textContent = "That link is damaged, so the lab has opened as usual.";
    }
    root.scrollIntoView();
  }

  function shareLink() {
    const code = model.get("code");
    const link = links.make({ controls: lab.controls, ...(code && { code }) });
    const field = tag("input", { readonly: "", value: link, "aria-label": "The link" });
    const said = tag("span", {}, "Copy this link to come back to this state. ");
    notice.replaceChildren(said, field);
    field.select();
    const copied = () => (said.textContent = "Copied. The link restores this state. ");
    navigator.clipboard?.writeText(link).then(copied, () => {});
  }

  const prediction = predictionBox(data.predictions, tryIt);
  draw(stage, lab);
  const unplaced = names.filter(
    (name) => data.controls[name].kind !== "Drawn" && !placed.has(name),
  );
  const reset = button("Reset", () => {
    prediction.restart();
    tryIt({});
  });
  const controls = tag("div", { class: "xw-row" }, ...unplaced.map(lab.control));
  const tools = tag("div", { class: "xl-tools" }, reset);
  if (runner === "page") tools.append(button("Link to this", shareLink));
  tools.append(status.element);
  const source = codeBox(model, { code: data.source, label: "The lab's Python" });
  root.append(
    tag("p", { class: "xl-title" }, tag("span", {}, "Lab"), data.title),
    prediction.element,
    stage,
    controls,
    ...(stage.contains(sentence) ? [] : [sentence]),
    yours,
    tools,
    notice,
    tag("details", {}, tag("summary", {}, "Show the code"), source.element),
  );
  el.append(Object.assign(root, { model }));
  if (runner === "nobody") {
    for (const part of [prediction.element, stage, controls, reset]) part.inert = true;
    root.insertBefore(tools, prediction.element);
  }

  const earlier = runner === "page" && kept.read();
  model.on("change:controls", showControls);
  model.on("change:answer", showAnswer);
  showControls();
  const redraw = () => {
    for (const listener of listeners.result) listener(drawn.result, drawn.controls);
  };
  onWidthChange(stage, redraw);
  whenNear(stage, () => isAnswered() && replay(), "-20% 0px");
  const disconnect = labChannel(data.name).onCode((code) => request(lab.controls, code));

  if (runner === "page") {
    whenNear(root, respond);
    if (earlier && !links.isGiven() && identify({ controls: earlier, code: "" }) !== wanted()) {
      try {
        restore(earlier);
      } catch {
        restore({}); // It was kept by another edition of the book.
      }
    }
    followLink();
    addEventListener("hashchange", followLink);
  }
  return disconnect;
}

const labWidget = (draw) => ({ render: ({ model, el }) => renderLab(draw, model, el) });
