// node pack.mjs NUMPY_WHEEL FOLDER
// Writes the files of the browser's Python, each gzipped, and the editor as one script.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { buildSync } from "esbuild";
import { loadPyodide } from "pyodide";

const [wheel, folder] = process.argv.slice(2);
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const write = (name, content) => writeFileSync(join(folder, `${name}.gz`), gzipSync(content));
mkdirSync(folder, { recursive: true });

for (const name of ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"]) {
  write(name, readFileSync(beside(`../../node_modules/pyodide/${name}`)));
}
const lock = JSON.parse(readFileSync(beside("../../node_modules/pyodide/pyodide-lock.json")));
write("pyodide-lock.json", JSON.stringify({ info: lock.info, packages: {} }));

const python = await loadPyodide();
const extractDir = python.runPython("import sysconfig; sysconfig.get_path('purelib')");
python.unpackArchive(new Uint8Array(readFileSync(wheel)), "zip", { extractDir });
python.runPython(readFileSync(beside("precompile.py"), "utf8"));
write("python_stdlib.zip", python.FS.readFile("stdlib.zip"));
write("numpy.zip", python.FS.readFile("numpy.zip"));

// Last, since a build takes this file as the sign that the folder is whole.
buildSync({
  entryPoints: [beside("editor.js")],
  outfile: join(folder, "editor.js"),
  bundle: true,
  minify: true,
});
