const view = (src, alt, ...caption) =>
  tag("figure", {}, tag("img", { src, alt }), tag("figcaption", {}, ...caption));

function render({ model, el }) {
  const { rounds, objects, untrained, baselines } = model.get("data");
  const capital = (word) => word[0].toUpperCase() + word.slice(1);
  const guessed = () => model.get("guesses")[model.get("round")];

  const choices = [...objects, untrained].map((choice) => {
    const text = choice === untrained ? "None: it is untrained" : capital(choice);
    const button = tag(
      "button",
      { type: "button", name: "guess", value: choice, class: "xw-chip" },
      text,
    );
    button.addEventListener("click", () => {
      if (!guessed())
        store(model, "guesses", { ...model.get("guesses"), [model.get("round")]: choice });
    });
    return button;
  });
  const next = tag("button", { type: "button", name: "next", class: "xw-chip" }, "Next round");
  const isLast = () => model.get("round") === rounds.length - 1;
  next.addEventListener("click", () => {
    if (!isLast()) store(model, "round", model.get("round") + 1);
  });
  // A button of its own, so that one click too many on "Next round" cannot wipe the guesses.
  const restart = tag("button", { type: "button", class: "xw-chip" }, "Start again");
  restart.addEventListener("click", () => {
    store(model, "guesses", {});
    store(model, "round", 0);
  });

  const question = tag("div", { class: "xw-views xw-question" });
  const verdict = tag("p", { class: "xw-verdict", "aria-live": "polite" });
  const evidence = tag("div", { class: "xw-evidence" });
  const tally = tag("span", { class: "xw-tally" });
  el.append(
    tag(
      "div",
      { class: "xw" },
      slider(model, "round", "Round", [...rounds.keys()], (i) => `${i + 1} of ${rounds.length}`),
      question,
      tag("p", {}, tag("b", {}, "Which object was this network taught to use?")),
      tag("div", { class: "xw-chips", role: "group", "aria-label": "Your guess" }, ...choices),
      verdict,
      tag("div", { class: "xw-row xw-onward" }, next, restart, tally),
      evidence,
    ),
  );

  function sentences({ reason, shown }, guess) {
    const truth =
      reason === untrained
        ? "This network's weights are random: it has learnt nothing."
        : `This network was taught to use the ${reason}.`;
    const source = baselines.includes(shown)
      ? `Your map was a baseline (${shown.toLowerCase()}), made without the network, so it could tell you nothing.`
      : `Your map came from ${shown.replace(/^Integrated/, "integrated")}.`;
    return [tag("b", {}, guess === reason ? "Right. " : "No. "), `${truth} ${source}`];
  }

  function proof({ label, probability, swaps, maps }) {
    const swapped = Object.entries(swaps).map(([name, swap]) =>
      view(
        swap.image,
        `The picture with the ${name} swapped`,
        `${capital(name)}: `,
        tag("b", {}, percent(swap.probability, 0)),
      ),
    );
    return [
      tag(
        "p",
        {},
        `The network gives class ${label} ${percent(probability, 0)}. Swap one object's look, and it gives:`,
      ),
      tag("div", { class: "xw-views xw-swaps" }, ...swapped),
      tag("p", {}, "Every map of this network and picture:"),
      tag(
        "div",
        { class: "xw-views xw-maps" },
        ...Object.entries(maps).map(([name, src]) => view(src, `The map from ${name}`, name)),
      ),
    ];
  }

  follow(model, ["round", "guesses"], () => {
    const round = rounds[model.get("round")];
    const guess = guessed();
    question.replaceChildren(
      view(
        round.image,
        "A picture with a shape, stripes, a dot and a triangle",
        `A picture of class ${round.label}`,
      ),
      view(
        round.maps[round.shown],
        "A heat map of the picture",
        `A map. Orange is for ${round.label}, blue against`,
      ),
    );
    for (const button of choices) {
      button.setAttribute("aria-pressed", button.value === guess);
      button.setAttribute("aria-disabled", Boolean(guess));
    }
    verdict.replaceChildren(...(guess ? sentences(round, guess) : ["Guess, to see the answer."]));
    evidence.replaceChildren(...(guess ? proof(round) : []));
    next.setAttribute("aria-disabled", isLast());
    const played = Object.entries(model.get("guesses"));
    const right = played.filter(([i, choice]) => rounds[i].reason === choice);
    tally.textContent = played.length ? `Your score: ${right.length} of ${played.length}` : "";
  });
}

export default { render };
