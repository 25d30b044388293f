// Loads a project's modules, and writes the models that they construct or export as JSON.
// Usage: node extract.mjs REQUEST OUTPUT, where REQUEST is a JSON file of { library, modules, first, offline }.
import { readFileSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isFactory, watchConstructions } from "./constructions.mjs";
import { search } from "./values.mjs";

const [request, output] = process.argv.slice(2);
const { library, modules, first, offline } = JSON.parse(readFileSync(request, "utf-8"));
// `marker` is a property that the library's constructor assigns, and `className` is what a project constructs.
// `mayHideModel` judges the code after a `new className(` that never ran: it may only name a model that was found.
const { marker, className, isInstance, isBare, mayHideModel, describe } = await import(`./${library}/extract.mjs`);
const OWN_FOLDER = fileURLToPath(new URL(".", import.meta.url));

// Written however the process ends: a module that checks its configuration may call `process.exit`.
const result = { module: modules[0], unset: [], unsetAnywhere: [] };
process.on("exit", () => writeFileSync(output, JSON.stringify(result)));
Error.stackTraceLimit = 50;

const filesIn = (stack) =>
  [...String(stack).matchAll(/^\s+at (?:async )?(?:.*? \()?(.+?)(?:\?.*)?:\d+:\d+\)?$/gm)].map(([, file]) =>
    file.startsWith("file:") ? fileURLToPath(file) : file,
  );
const isProjectFile = (file) => !/^node:|[\\/]node_modules[\\/]/.test(file) && !file.startsWith(OWN_FOLDER);

// An accessor on Object.prototype sees every copy of the library, however it was loaded or bundled.
const constructed = new Map();
Object.defineProperty(Object.prototype, marker, {
  configurable: true,
  set(value) {
    Object.defineProperty(this, marker, { value, configurable: true, enumerable: true, writable: true });
    constructed.set(this, [result.module, ...filesIn(new Error().stack)]);
  },
});

process.env = new Proxy(process.env, {
  get(variables, name) {
    if (typeof name === "string" && !(name in variables)) {
      result.unsetAnywhere.push(name);
      if (isProjectFile(filesIn(new Error().stack)[1] ?? "node:")) result.unset.push(name);
    }
    return variables[name];
  },
  set: (variables, name, value) => Reflect.set(variables, name, value),
});
syncBuiltinESMExports();

// Code that runs on made-up configuration must reach no server. Pipes stay open, for tsx.
if (offline) {
  const connect = Socket.prototype.connect;
  Socket.prototype.connect = function (...options) {
    const [target] = options.flat();
    if (target?.path || (typeof target === "string" && isNaN(target))) return connect.apply(this, options);
    throw new Error("it opens a connection as it loads");
  };
}

// One that fails may need an argument or a `this` after all. Its file is then unread, as if it had not been called.
const failed = new Set();
function call(factory) {
  try {
    factory();
  } catch (error) {
    failed.add(result.module);
    result.factoryError = String(error?.message ?? error);
  }
}

async function load() {
  const neverConstructed = watchConstructions(library, className, isProjectFile);
  for (const path of first) await import(pathToFileURL(path).href);
  const exported = new Map();
  for (const path of modules) {
    result.module = path;
    const exports = await import(pathToFileURL(path).href);
    for (const factory of search([exports], (value) => isInstance(value) || isFactory(value, className))) {
      if (typeof factory === "function") call(factory);
    }
    exported.set(path, search([exports], (value) => isInstance(value) || isBare(value)));
  }
  const instancesOf = (path) => [
    ...exported.get(path).filter(isInstance),
    ...[...constructed].filter(([each, files]) => isInstance(each) && files.includes(path)).map(([each]) => each),
  ];
  const others = modules.filter((path) => instancesOf(path).length === 0);
  const bare = others.flatMap((path) => exported.get(path));
  result.found = describe([...new Set(modules.flatMap(instancesOf))], bare, [...constructed.keys()]);
  result.empty = others.filter((path) => exported.get(path).length === 0);
  result.unread = [...new Set([...neverConstructed((code) => mayHideModel(code, bare)), ...failed])];
}

try {
  await load();
} catch (error) {
  result.error = String(error?.message ?? error);
  result.stack = filesIn(error?.stack).filter(isProjectFile);
}
// The modules may have left a connection or a timer open.
process.exit(0);
