import { readFileSync } from "node:fs";

import js from "@eslint/js";
import globals from "globals";

const WIDGETS = ["controls", "tree"].map((name) => `src/xaibook/core/widget/${name}.js`);
const LABS = ["kit", "python", "editor", "sharing", "state", "controls", "frame"].map(
  (name) => `src/helpers/labs/${name}.js`,
);

/** Python joins the `shared` scripts to each of `files`, so their names are in scope there. */
function sharing(shared, files) {
  const source = shared.map((path) => readFileSync(path, "utf8")).join("\n");
  const names = [...source.matchAll(/^(?:function|const|class) (\w+)/gm)].map(([, name]) => name);
  const inScope = Object.fromEntries(names.map((name) => [name, "readonly"]));
  const rules = {
    "no-redeclare": ["error", { builtinGlobals: false }],
    "no-unused-vars": ["error", { varsIgnorePattern: `^(${names.join("|")})$` }],
  };
  return [
    { files, languageOptions: { globals: inScope } },
    { files: shared, rules },
  ];
}

export default [
  { ignores: [".*/", "_build/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["environments/**/*.mjs"], languageOptions: { globals: globals.node } },
  ...sharing(WIDGETS, ["src/**/*.js"]),
  ...sharing(LABS, ["src/helpers/labs/*.js", "src/helpers/*/lab*.js", "src/helpers/course/*.js"]),
  ...sharing(["src/helpers/course/prose.js"], ["src/helpers/course/*.js"]),
];
