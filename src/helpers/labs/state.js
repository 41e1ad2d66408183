// What the reader wants of a lab, its controls and their code, and whether its answer is for those.

class LabState {
  #model;
  #isQueued = false;

  constructor(model) {
    this.#model = model;
    this.data = model.get("data");
    this.runner = whoRuns(model);
  }

  get controls() {
    return this.#model.get("controls");
  }

  get code() {
    return this.#model.get("code");
  }

  /** A `result` or an `error`, with the `controls` and `code` that it answers. */
  get answer() {
    return this.#model.get("answer");
  }

  get isAnswered() {
    return this.matches(this.answer.controls, this.answer.code);
  }

  matches(controls, code = this.code) {
    const same = (name) => JSON.stringify(controls[name]) === JSON.stringify(this.controls[name]);
    return code === this.code && Object.keys(this.data.controls).every(same);
  }

  request(controls, code = this.code) {
    this.#model.set("controls", controls);
    this.#model.set("code", code);
    this.#model.save_changes(); // In JupyterLab, the kernel now answers.
    if (this.runner !== "page") return;
    if (this.answer.error) this.#model.set("answer", { controls: {}, code: "" }); // Try again.
    this.answerInPage();
  }

  /** Take only known controls, each of the type that it opens with. Python checks the rest. */
  restore(controls) {
    const restored = { ...this.data.opening };
    for (const [name, opening] of Object.entries(restored)) {
      if (controls[name]?.constructor === opening.constructor) restored[name] = controls[name];
    }
    this.request(restored, "");
  }

  /** Do as the kernel would. At most one request waits, and it is made when its turn comes. */
  async answerInPage() {
    if (this.#isQueued) return;
    this.#isQueued = true;
    const wanted = () => ({ controls: this.controls, code: this.code });
    let asked = null;
    const makeRequest = () => {
      this.#isQueued = false;
      asked = wanted();
      return this.isAnswered ? null : { kind: "lab", module: this.data.module, ...asked };
    };
    try {
      const answer = await pagePython().ask(makeRequest, this.data);
      if (answer) this.#model.set("answer", { ...asked, ...answer });
    } catch (error) {
      if (!asked) this.#isQueued = false; // Python failed to start, so no request was made.
      const failure = { ...(asked ?? wanted()), error: error.message };
      if (!this.isAnswered) this.#model.set("answer", failure);
    }
  }
}
