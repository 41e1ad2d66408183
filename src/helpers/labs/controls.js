// A lab's sliders, choices and switches, and the box in which the reader predicts.

function labControl(name, control, lab) {
  const set = (value) => lab.set({ [name]: value });
  if (control.kind === "Choice") {
    const { element, press } = chips(control.label, control.options, set);
    lab.onControls((controls) => press(controls[name]));
    return tag("div", { class: "xw-control" }, tag("span", {}, control.label), element);
  }
  if (control.kind === "Switch") {
    const input = tag("input", { type: "checkbox", name });
    input.addEventListener("change", () => set(input.checked));
    lab.onControls((controls) => (input.checked = controls[name]));
    return tag("label", { class: "xw-check" }, input, control.label);
  }
  const { low: min, high: max, step, unit } = control;
  const input = tag("input", { type: "range", name, min, max, step });
  const shown = tag("b");
  const words = (value) =>
    unit === "%" ? percent(value, 0) : `${value.toLocaleString("en")}${unit}`.replace("-", "−");
  input.addEventListener("input", () => set(input.valueAsNumber));
  lab.onControls((controls) => {
    input.value = controls[name];
    shown.textContent = words(controls[name]);
    input.setAttribute("aria-valuetext", shown.textContent);
  });
  return tag("label", { class: "xw-control" }, tag("span", {}, `${control.label} `, shown), input);
}

/** Asks each question in turn. A guess makes the change, and is marked once the lab has shown it. */
function predictionBox(predictions, tryOut) {
  const box = tag("div", { class: "xl-predict" });
  let mark = null;

  function ask(number) {
    const { question, choices, controls, right, sentence } = predictions[number];
    const count = predictions.length > 1 ? ` (${number + 1} of ${predictions.length})` : "";
    const verdict = tag("p", { "aria-live": "polite" }, "Pick one, and the lab makes the change.");
    const last = number === predictions.length - 1;
    const next = button(last ? "Ask again" : "Next question", () => {
      ask((number + 1) % predictions.length);
      tryOut({});
      box.querySelector("button").focus();
    });
    const { element, press } = chips("Your guess", { ...choices }, (guess) => {
      press(guess);
      mark = () => {
        const opening = Number(guess) === right ? "Right. " : "Not quite. ";
        const answer = `The answer is “${choices[right]}”. With that change, the lab says: `;
        verdict.replaceChildren(tag("b", {}, opening), answer, tag("i", {}, sentence), " ", next);
        mark = null;
      };
      verdict.textContent = "The lab is making that change…";
      tryOut(controls);
    });
    const asked = tag("p", {}, tag("b", {}, `Predict${count}. `), question);
    box.replaceChildren(asked, element, verdict);
    mark = null;
  }
  ask(0);
  return { element: box, restart: () => ask(0), settle: () => mark?.() };
}
