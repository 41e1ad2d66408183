/* global WORKER_SOURCE */
// The built page's Python: one worker, shared by its labs and cells, that does one job at a time.

/** Where the build put Python. It is null in JupyterLab, and in a book that was built without it. */
function pageRuntime() {
  const meta = document.querySelector('meta[name="xaibook-python"]');
  return meta && JSON.parse(meta.content);
}

function loadScript(src) {
  return new Promise((resolve, reject) => {
    const script = tag("script", { src });
    script.onload = resolve;
    script.onerror = () => reject(new Error("Python could not be loaded. Try again."));
    document.head.append(script);
  });
}

class PagePython extends EventTarget {
  /** One of "idle", "loading" and "ready". Listen for the event "status". */
  status = "idle";
  /** While it is loading, the share that is done. */
  progress = 0;
  #files = {};
  #worker = null;
  #loadedLabs = new Set();
  #queue = Promise.resolve();
  #abandon = () => {};

  #report(status, progress) {
    Object.assign(this, { status, progress });
    this.dispatchEvent(new Event("status"));
  }

  async #download() {
    const { folder, parts } = pageRuntime();
    const total = sum(Object.values(parts).map((part) => part.size));
    const missing = Object.entries(parts).filter(([name]) => !this.#files[name]);
    const fetchPart = async ([name, { size, version }]) => {
      await loadScript(`${folder}${name}.js?v=${version}`);
      const response = await fetch(`data:;base64,${globalThis.xaibookFiles[name]}`);
      delete globalThis.xaibookFiles[name];
      this.#files[name] = await response.arrayBuffer(); // WebKit's worker cannot read a Blob.
      this.#report("loading", this.progress + (0.7 * size) / total); // The rest is Python's start.
    };
    // Wait for them all, so that none is still arriving when a second try begins.
    const outcomes = await Promise.allSettled(missing.map(fetchPart));
    const failure = outcomes.find((outcome) => outcome.reason);
    if (failure) throw failure.reason;
  }

  #post(message) {
    return new Promise((resolve, reject) => {
      const crashed = () => this.stop("Python crashed, perhaps for want of memory. Try again.");
      this.#abandon = reject;
      this.#worker.onerror = crashed;
      this.#worker.onmessage = ({ data }) => {
        if (data.crash) {
          console.warn(data.crash);
          crashed();
        } else {
          resolve(JSON.parse(data.answer));
        }
      };
      this.#worker.postMessage(message);
    });
  }

  async #start() {
    this.#report("loading", 0);
    try {
      await this.#download();
    } catch (error) {
      this.#report("idle", 0);
      throw error;
    }
    const source = `data:text/javascript,${encodeURIComponent(WORKER_SOURCE)}`;
    this.#worker = new Worker(source, { type: "module" });
    await this.#post(this.#files);
    this.#report("ready", 1);
  }

  /**
   * Answer a request when its turn comes. `makeRequest` is called only then, so that it can be
   * the newest, or null if none is wanted any more. A `lab` is loaded first: {module, arrays}.
   */
  ask(makeRequest, lab) {
    const job = async () => {
      if (!this.#worker) await this.#start();
      if (lab && !this.#loadedLabs.has(lab.module)) {
        await this.#post(JSON.stringify({ kind: "load", module: lab.module, arrays: lab.arrays }));
        this.#loadedLabs.add(lab.module);
      }
      const request = makeRequest();
      return request && this.#post(JSON.stringify(request));
    };
    const answer = this.#queue.then(job);
    this.#queue = answer.catch(() => {});
    return answer;
  }

  /** Start Python before it is needed. If that fails, the first request tries again, and says why. */
  warmUp() {
    this.ask(() => null).catch(() => {});
  }

  /** End whatever is running. The next request starts a new Python. */
  stop(reason = "Stopped.") {
    this.#worker?.terminate();
    this.#worker = null;
    this.#loadedLabs.clear();
    this.#abandon(new Error(reason));
    this.#report("idle", 0);
  }
}

const pagePython = () => (globalThis.xaibookPython ??= new PagePython());

/** Who runs a widget's Python: JupyterLab's "kernel", the "page", or "nobody". */
function whoRuns(model) {
  if (!model.standIn) return "kernel";
  return pageRuntime() ? "page" : "nobody";
}

/**
 * Have the kernel, or else the page's Python, run `request.code` and set the model's answer.
 * `job` tells the page's Python what the code is for. `asFailure` makes an answer of a crash or a stop.
 */
function submitCode(model, request, job, asFailure) {
  if (whoRuns(model) === "kernel") return store(model, "request", request);
  pagePython()
    .ask(() => ({ ...job, code: request.code }))
    .catch((failure) => asFailure(failure.message))
    .then((answer) => model.set("answer", { ...request, ...answer }));
}

/** The line that says what Python is doing, with a Stop button. Call `setBusy` as that changes. */
function statusLine(model) {
  const runner = whoRuns(model);
  const text = tag("span");
  const bar = tag("progress", { max: 1, "aria-label": "Starting Python" });
  const stop = button("Stop", () => pagePython().stop());
  const element = tag("span", { class: "xl-status" }, text, bar, stop);
  let slow = false;
  let timer = 0;

  function show() {
    const { status, progress } = runner === "page" ? pagePython() : {};
    bar.hidden = status !== "loading";
    bar.value = progress ?? 0;
    stop.hidden = !(slow && status === "ready");
    element.dataset.status = status ?? runner;
    if (runner === "nobody") {
      text.textContent =
        "This copy has no Python. To make it live, build the book with “make book”, or open this notebook with “make lab”.";
    } else if (runner === "kernel") {
      text.textContent = slow ? "Running. The notebook's ■ button stops it." : "";
    } else if (status === "loading") {
      text.textContent = "Starting Python";
    } else if (status === "ready") {
      text.textContent = slow ? "Running" : "Python is running in this page";
    } else {
      text.textContent = "";
    }
  }

  /** A quick answer comes before the Stop button would, so that it does not flash. */
  function setBusy(busy) {
    const becomeSlow = () => {
      slow = true;
      show();
    };
    clearTimeout(timer);
    if (busy) timer = setTimeout(becomeSlow, 700);
    else slow = false;
    show();
  }

  if (runner === "page") pagePython().addEventListener("status", show);
  show();
  return { element, setBusy };
}
