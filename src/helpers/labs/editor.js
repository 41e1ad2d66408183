// A box of code. It is a plain text area until CodeMirror has loaded, and stays one if that cannot.

function loadEditor(model) {
  const source = model.get("_editor");
  const runtime = pageRuntime();
  if (!source && !runtime) return Promise.reject(new Error("The editor is not installed."));
  globalThis.xaibookEditorLoading ??= loadScript(
    source
      ? URL.createObjectURL(new Blob([source], { type: "text/javascript" }))
      : `${runtime.folder}editor.js`,
  );
  return globalThis.xaibookEditorLoading;
}

/** Without `onChange` it is read-only. Returns its `element`, and `replace(code)`. */
function codeBox(model, { code, label, onChange, onRun }) {
  const area = tag("textarea", { spellcheck: false, wrap: "off", "aria-label": label });
  const element = tag("div", { class: "xl-code" }, area);
  let editor = null;

  function replace(text) {
    area.value = text;
    area.rows = text.split("\n").length;
    editor?.replace(text);
  }
  replace(code);
  area.readOnly = !onChange;
  area.addEventListener("input", () => onChange(area.value));
  area.addEventListener("keydown", (event) => {
    const isModified = event.shiftKey || event.ctrlKey || event.metaKey;
    if (!onRun || event.key !== "Enter" || !isModified) return;
    event.preventDefault();
    onRun();
  });

  function upgrade() {
    const hadFocus = document.activeElement === area;
    area.remove();
    editor = globalThis.xaibookEditor(element, { code: area.value, label, onChange, onRun });
    if (hadFocus) element.querySelector(".cm-content").focus();
  }
  whenNear(element, () => loadEditor(model).then(upgrade, () => {}));
  return { element, replace };
}
