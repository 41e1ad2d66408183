// What every lab has round its drawing: the prediction, the controls, the sentence and the tools.
// A drawing module ends with `export default labWidget(draw)`. See docs/labs.md.

const WORKING = "Working it out…";

/** The lab's sentence. Given null, it goes after a blink, so that a quick answer does not flicker. */
function sentenceBox() {
  const element = tag("p", { class: "xl-sentence", "aria-live": "polite" });
  let blink = 0;
  function withdraw() {
    element.style.minHeight = getComputedStyle(element).height; // Nothing under it should jump.
    element.textContent = WORKING;
  }
  function say(text) {
    if (text === null) {
      blink ||= setTimeout(withdraw, 150);
      return;
    }
    clearTimeout(blink);
    blink = 0;
    element.style.minHeight = "";
    if (element.textContent !== text) element.textContent = text;
  }
  return { element, say };
}

/** The `lab` that a drawing is given, and the means to tell the drawing what has changed. */
function drawingInterface(state, sentence) {
  const listeners = { controls: [], result: [], replay: [] };
  const tell = (kind, ...values) => listeners[kind].forEach((listener) => listener(...values));
  const placed = new Set();
  let replayWanted = false;
  let drawn = null;

  const lab = {
    scenery: state.data.scenery,
    sentence,
    get controls() {
      return state.controls;
    },
    set(changes) {
      const controls = { ...state.controls, ...changes };
      if (!state.matches(controls)) state.request(controls);
    },
    control(name) {
      placed.add(name);
      return labControl(name, state.data.controls[name], lab);
    },
    onControls: (listener) => listeners.controls.push(listener),
    onResult: (listener) => listeners.result.push(listener),
    onReplay: (listener) => listeners.replay.push(listener),
    replayNext: () => (replayWanted = true),
  };

  const redraw = () => drawn && tell("result", drawn.result, drawn.controls);

  /** An answer to earlier controls is drawn too, so that a drag feels live. */
  function showAnswer() {
    if (!state.answer.result) return;
    if (state.answer !== drawn) {
      drawn = state.answer;
      redraw();
    }
    if (replayWanted && state.isAnswered) {
      replayWanted = false;
      tell("replay");
    }
  }

  const unplacedControls = () =>
    Object.entries(state.data.controls)
      .filter(([name, control]) => control.kind !== "Drawn" && !placed.has(name))
      .map(([name]) => lab.control(name));

  const showControls = () => tell("controls", state.controls);
  return { lab, unplacedControls, showControls, showAnswer, redraw };
}

function renderLab(draw, model, el) {
  const state = new LabState(model);
  const { data, runner } = state;
  const channel = labChannel(data.name);
  const status = statusLine(model);
  const sentence = sentenceBox();
  const drawing = drawingInterface(state, sentence.element);
  const notice = tag("p", { class: "xl-notice" });

  function tryOut(controls) {
    drawing.lab.replayNext();
    state.restore(controls);
    showAnswer(); // If nothing has changed, no event comes.
  }
  const prediction = predictionBox(data.predictions, tryOut);
  const reset = button("Reset", () => {
    prediction.restart();
    tryOut({});
  });
  const tools = tag("div", { class: "xl-tools" }, reset, status.element);
  if (runner === "page") reset.after(button("Link to this", () => showLink(state, notice)));
  const readersCode = tag(
    "p",
    { class: "xl-notice" },
    `The lab is running your ${data.replaceable.join(" and ")}. `,
    button("Use the book's", () => state.request(state.controls, "")),
  );
  const stage = tag("div", { class: "xl-stage" });
  draw(stage, drawing.lab);
  const controls = tag("div", { class: "xw-row" }, ...drawing.unplacedControls());
  const source = codeBox(model, { code: data.source, label: "The lab's Python" });
  const root = tag(
    "section",
    { class: "xw xl", "data-lab": data.name, "aria-label": data.title },
    tag("p", { class: "xl-title" }, tag("span", {}, "Lab"), data.title),
    prediction.element,
    stage,
    controls,
    readersCode,
    tools,
    notice,
    tag("details", {}, tag("summary", {}, "Show the code"), source.element),
  );
  if (!stage.contains(sentence.element)) controls.after(sentence.element);
  if (runner === "nobody") {
    for (const part of [prediction.element, stage, controls, reset]) part.inert = true;
    prediction.element.before(tools);
  }
  el.append(Object.assign(root, { model, state }));

  function showAnswer() {
    const { answer, isAnswered } = state;
    const text = isAnswered ? (answer.error ?? answer.result.sentence) : null;
    root.setAttribute("aria-busy", !isAnswered);
    // A failure lasts until the next result, so that the old one does not come back meanwhile.
    if (answer.result) root.classList.remove("xl-failed");
    if (isAnswered && answer.error) root.classList.add("xl-failed");
    status.setBusy(!isAnswered);
    readersCode.hidden = !state.code;
    sentence.say(text);
    channel.sendSentence(text ?? WORKING, state.code);
    drawing.showAnswer();
    if (isAnswered && answer.result) prediction.settle();
  }

  function showControls() {
    notice.replaceChildren();
    drawing.showControls();
    showAnswer();
  }

  model.on("change:controls", showControls);
  model.on("change:code", showAnswer);
  model.on("change:answer", showAnswer);
  showControls();
  onWidthChange(stage, drawing.redraw);
  const playOpening = () => {
    drawing.lab.replayNext();
    drawing.showAnswer();
  };
  whenSeen(stage, playOpening, "-20% 0px");
  if (runner === "page") {
    whenNear(root, () => state.answerInPage());
    resume(model, state, notice);
  }
  return channel.onCode((code) => state.request(state.controls, code));
}

const labWidget = (draw) => ({ render: ({ model, el }) => renderLab(draw, model, el) });
