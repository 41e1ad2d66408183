// A choice is explained when it is picked. Once the right one is, they all are.

function question({ text, choices, right }, number) {
  const explanations = choices.map(() => tag("p", { class: "xq-why", "aria-live": "polite" }));
  const buttons = choices.map((choice) =>
    tag("button", { type: "button", class: "xq-choice" }, ...withCode(choice.text)),
  );
  function explain(place) {
    const verdict = place === right ? "Right. " : "No. ";
    buttons[place].dataset.verdict = place === right ? "right" : "wrong";
    explanations[place].replaceChildren(tag("b", {}, verdict), ...withCode(choices[place].why));
  }
  buttons.forEach((choice, place) =>
    choice.addEventListener("click", () => {
      for (const shown of place === right ? choices.keys() : [place]) explain(shown);
    }),
  );
  const asked = tag("p", {}, tag("b", {}, `${number + 1}. `), ...withCode(text));
  const items = buttons.map((choice, place) => tag("div", {}, choice, explanations[place]));
  return tag("div", { class: "xq-question", role: "group", "aria-label": text }, asked, ...items);
}

function render({ model, el }) {
  const title = tag(
    "p",
    { class: "xl-title" },
    tag("span", {}, "Quiz"),
    "Check your understanding",
  );
  const attributes = { class: "xw xl xq", "data-quiz": "", "aria-label": "Quiz" };
  el.append(tag("section", attributes, title, ...model.get("data").questions.map(question)));
}

export default { render };
