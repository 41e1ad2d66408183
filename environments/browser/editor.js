// CodeMirror, set up for Python. Its colours are classes, which `helpers/labs/labs.css` styles.

import { indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { minimalSetup } from "codemirror";

globalThis.xaibookEditor = function (parent, { code, label, onChange, onRun }) {
  const run = () => {
    onRun?.();
    return true;
  };
  const view = new EditorView({
    parent,
    doc: code,
    extensions: [
      minimalSetup,
      lineNumbers(),
      bracketMatching(),
      python(),
      indentUnit.of("    "),
      syntaxHighlighting(classHighlighter),
      Prec.high(keymap.of(["Shift-Enter", "Mod-Enter"].map((key) => ({ key, run })))),
      onChange ? keymap.of([indentWithTab]) : EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) onChange?.(update.state.doc.toString());
      }),
    ],
  });
  return {
    replace: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
  };
};
