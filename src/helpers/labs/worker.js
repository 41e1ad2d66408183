// The worker in which Pyodide runs. Its first message has Python's files, and each later one a request.

async function start(files) {
  const unzipped = (name, type) =>
    new Response(new Response(files[name]).body.pipeThrough(new DecompressionStream("gzip")), {
      headers: { "Content-Type": type ?? "application/octet-stream" },
    });
  const importModule = async (name) =>
    import(`data:text/javascript,${encodeURIComponent(await unzipped(name).text())}`);

  // Pyodide fetches its own files. It gets them from here, and nothing reaches a network.
  globalThis.fetch = async (url) => {
    const name = String(url).split("/").at(-1);
    if (!(name in files)) throw new TypeError("The page's Python has no network.");
    return unzipped(name, name.endsWith(".wasm") ? "application/wasm" : undefined);
  };
  const archives = ["numpy.zip", "library.zip"].map((name) => unzipped(name).arrayBuffer());
  const { loadPyodide } = await importModule("pyodide.mjs");
  const python = await loadPyodide({
    indexURL: "file:///python/",
    createPyodideModule: (await importModule("pyodide.asm.mjs")).default,
    lockFileContents: await unzipped("pyodide-lock.json").json(),
    stdin: () => null,
  });
  const extractDir = python.runPython("import sysconfig; sysconfig.get_path('purelib')");
  for (const archive of archives) python.unpackArchive(await archive, "zip", { extractDir });
  return python.pyimport("helpers.labs.running").serve;
}

let serve;
onmessage = async ({ data }) => {
  try {
    if (serve) {
      postMessage({ answer: serve(data) });
    } else {
      serve = await start(data);
      postMessage({ answer: "{}" });
    }
  } catch (error) {
    postMessage({ crash: String(error) });
  }
};
