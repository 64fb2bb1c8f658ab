// Runs the engine in Pyodide, off the page's thread.
//
// Starting Python and reading the rulebooks takes many seconds, so the memory is then saved as an image, and later
// starts restore it. An image does not hold the compiled libraries' code. They are therefore linked before Python
// starts, always in one order, which puts them at the same addresses each time.

const LIBRARY = "/site/";
const WASM = { "Content-Type": "application/wasm" };
const download = fetch.bind(self);

let site, store, entry;
self.python = undefined; // a global, so that the benchmark and the browser's console can reach it
const installed = new Set();

const tell = (kind, text, more) => postMessage({ kind, text, ...more });

// Where a browser gives no storage, or no more of it, the site still works while it is online.
const keep = (file, response) => store?.put(site.root + file, response).then(() => true, () => false);
const kept = (file) => store?.match(site.root + file);

// Each pack's files, from this device or else from the host. A pack is kept decompressed, which is quicker to start from.
async function fetched(names) {
  const total = names.reduce((sum, name) => sum + site.packs[name].size, 0);
  let loaded = 0;
  let told = 0;
  return Promise.all(names.map(async (name) => {
    const { file, size } = site.packs[name];
    const stored = await kept(file);
    if (stored) {
      loaded += size;
      return filesIn(await stored.arrayBuffer());
    }
    const response = await download(site.root + file).catch(() => {
      throw new Error("part of it is not on this device yet, and the site cannot be reached");
    });
    if (!response.ok) throw new Error("part of it is missing. If the site was published again, reload this page");
    const counted = new TransformStream({
      transform(chunk, onward) {
        loaded += chunk.length;
        if (loaded - told > total / 100) tell("downloading", "", { loaded: (told = loaded), total });
        onward.enqueue(chunk);
      },
    });
    const stream = response.body.pipeThrough(counted).pipeThrough(new DecompressionStream("gzip"));
    const pack = await new Response(stream).arrayBuffer().catch(() => {
      throw new Error("part of it did not arrive whole");
    });
    await keep(file, new Response(pack));
    return filesIn(pack);
  }));
}

function filesIn(pack) {
  const bytes = new Uint8Array(pack);
  let at = bytes.indexOf(10) + 1;
  const index = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  return index.map(([name, size]) => [name, bytes.subarray(at, (at += size))]);
}

function write(FS, files) {
  for (const folder of new Set(files.map(([name]) => name.slice(0, name.lastIndexOf("/") + 1)))) FS.mkdirTree(LIBRARY + folder);
  for (const [name, bytes] of files) FS.writeFile(LIBRARY + name, bytes, { canOwn: true });
}

async function install(name) {
  write(python.FS, (await fetched([name]))[0]);
  installed.add(name);
  python.runPython("import importlib; importlib.invalidate_caches()");
}

// The libraries that the extension modules share come first, each after those that it needs.
function compiled(files) {
  const code = files.filter(([name]) => name.endsWith(".so"));
  const shared = ["gmp", "mpfr", "flint"].map((part) => code.find(([name]) => name.endsWith(`/lib${part}.so`)));
  return Promise.all([...new Set([...shared, ...code])].map(async (file) => (
    { path: LIBRARY + file[0], code: await WebAssembly.compile(file[1]), global: shared.includes(file) }
  )));
}

function link(module, libraries) {
  for (const { path, code, global } of libraries) {
    const flags = { global, nodelete: true, allowUndefined: true };
    module.preloadedWasm[path] = module.loadWebAssemblyModule(code, flags, path, null);
    module.loadDynamicLibrary(path, flags, null);
  }
}

async function save(prepared) {
  const headers = { browser: navigator.userAgent, prepared };
  await keep(site.image, new Response(python.makeMemorySnapshot(), { headers }));
}

// Whether the image that it started from was a prepared one.
async function start() {
  store = await self.caches?.open(`odds ${site.root} engine`).catch(() => undefined);
  const saved = await kept(site.image);
  const usable = saved?.headers.get("browser") === navigator.userAgent;
  const image = usable ? saved.arrayBuffer() : undefined;
  const [runtime, ...libraries] = await fetched(site.first);
  tell("starting", usable ? "Starting the engine" : "Starting Python (step 1 of 2)");
  const compiling = compiled(libraries.flat());
  const parts = new Map(runtime);
  // Pyodide gets its files from the pack, and can fetch nothing else.
  self.fetch = async (url) => new Response(parts.get(String(url).split("/").pop()), { headers: WASM });
  const script = (name) => import(URL.createObjectURL(new Blob([parts.get(name)], { type: "text/javascript" })));
  const [{ loadPyodide }, { default: create }] = await Promise.all(["pyodide.mjs", "pyodide.asm.mjs"].map(script));
  const [memory, code] = await Promise.all([image, compiling]);
  const createPyodideModule = (module) => create(Object.assign(module, {
    onRuntimeInitialized() {
      write(module.FS, libraries.flat());
      link(module, code);
      if (memory) module.growMemory(memory.byteLength);
    },
  }));
  try {
    const env = { PYTHONPATH: LIBRARY, PYTHONDONTWRITEBYTECODE: "1" };
    python = await loadPyodide({ indexURL: site.root, env, createPyodideModule, _makeSnapshot: true, _loadSnapshot: memory });
  } catch (error) {
    await store?.delete(site.root + site.image);
    throw error;
  }
  if (!memory) {
    tell("starting", "Reading the rules (step 2 of 2)");
    python.runPython("from cli.publish import browser; browser.start()");
    await save(false);
  }
  return usable && saved.headers.get("prepared") === "true";
}

// Fetches what could wait, so that the site works offline, and saves an image that is ready for any question.
async function prepare() {
  for (const name of site.rehearsed) await install(name);
  await fetched(Object.keys(site.packs));
  python.runPython("browser.prepare()");
  await save(true);
}

async function isWhole() {
  return (await Promise.all(Object.values(site.packs).map(({ file }) => kept(file)))).every(Boolean);
}

async function respond(request) {
  entry ??= python.runPython("browser.respond");
  for (let missing; (missing = entry(JSON.stringify(request), tell)); ) {
    if (!site.packs[missing] || installed.has(missing)) throw new Error(`it has no module named ${missing}`);
    await install(missing);
  }
}

onmessage = async ({ data }) => {
  try {
    if (data.request) return await respond(data.request);
    site = data.site;
    const prepared = await start();
    if (data.prepare) await prepare();
    tell("ready", "", { whole: (prepared || data.prepare) && (await isWhole()), storing: Boolean(store) });
  } catch (error) {
    console.error(error);
    tell("failed", String(error.message ?? error).trim().split("\n").pop());
  }
};
