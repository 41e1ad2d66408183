import { readFileSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";

// `core/widget/__init__.py` puts the shared files before each widget's own, so their names are in scope.
const SHARED = ["src/xaibook/core/widget/controls.js", "src/xaibook/core/widget/tree.js"];
const declaredIn = (path) => [
  ...readFileSync(path, "utf8").matchAll(/^(?:function|const) (\w+)/gm),
];
const sharedNames = Object.fromEntries(
  SHARED.flatMap(declaredIn).map(([, name]) => [name, "readonly"]),
);

export default [
  { ignores: [".*/", "_build/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["src/**/*.js"], languageOptions: { globals: sharedNames } },
  {
    files: SHARED,
    rules: {
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": [
        "error",
        { varsIgnorePattern: `^(${Object.keys(sharedNames).join("|")})$` },
      ],
    },
  },
];
