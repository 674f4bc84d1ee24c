// The built-in probe for Node.js 18 or later. Usage: node node_probe.mjs serve|locate ROOT MODULE [camelCase]
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Encoder, Fault, decode, errorOf, parseRequest } from "./node_values.mjs";

const [action, root, moduleName, names] = process.argv.splice(2);
const require = createRequire(path.join(root, "likewise.toml"));
const kept = new Map();

// The file that a path or a package's name leads to from the project's folder.
async function fileOf(name) {
  const local = path.resolve(root, name);
  if (fs.statSync(local, { throwIfNoEntry: false })?.isFile()) return fs.realpathSync(local);
  try {
    return require.resolve(name);
  } catch {
    const url = await import.meta.resolve(name, pathToFileURL(path.join(root, "likewise.toml")).href);
    return fs.realpathSync(fileURLToPath(url));
  }
}

// What to look names up in, in order: a module's exports, then those of its default export.
async function load(file) {
  const namespace = await import(path.isAbsolute(file) ? pathToFileURL(file).href : file);
  const commonJs = require.cache[file];
  return commonJs ? [commonJs.exports, namespace] : [namespace, namespace.default];
}

const has = (owner, name) => owner != null && name in Object(owner) && Object(owner)[name] !== Object.prototype[name];

// The thing of that name, as its owner and its key there.
async function find(name, scopes) {
  const colon = name.lastIndexOf(":");
  if (colon >= 0) {
    const other = name.slice(0, colon);
    scopes = await load(await fileOf(other).catch(() => Promise.reject(new Fault(`no module is named ${other}`))));
  } else if (kept.has(name.split(".")[0])) {
    scopes = [Object.fromEntries(kept)];
  }
  const parts = name.slice(colon + 1).split(".");
  let owner = scopes.find((scope) => has(scope, parts[0]) || Object.hasOwn(Object(scope), parts[0]));
  for (const [at, part] of parts.entries()) {
    if (owner == null || !(part in Object(owner))) {
      const folded = (key) => key.replaceAll("_", "").toLowerCase();
      const near = (at ? [owner] : scopes).flatMap((each) => Object.keys(each ?? {})).find((key) => folded(key) === folded(part));
      throw new Fault(`nothing is named ${part}` + (near ? ` (did you mean ${near}?)` : ""));
    }
    if (at < parts.length - 1) owner = owner[part];
  }
  return [owner, parts.at(-1)];
}

const optionName = (name) => (names ? name.replace(/(?<=[^_])_([^_])/g, (_, letter) => letter.toUpperCase()) : name);
const optionsOf = (kwargs) => Object.fromEntries(Object.entries(kwargs).map(([name, value]) => [optionName(name), value]));

function invoke([owner, key], args, options) {
  const target = owner[key];
  if (typeof target !== "function") throw new Fault(`it is of type ${typeof target}, which cannot be called`);
  const all = Object.keys(options).length ? [...args, options] : args;
  const isClass = /^class\b/.test(Function.prototype.toString.call(target));
  const hasMethods = Object.getOwnPropertyNames(target.prototype ?? {}).length > 1; // a class from before `class`
  return isClass || (hasMethods && /^[A-Z]/.test(target.name)) ? new target(...all) : target.apply(owner, all);
}

// A request's arguments and options. The kept objects among them are added to `passed`.
async function argumentsOf(request, scopes, passed) {
  const special = {
    $ref: (name) => {
      if (!kept.has(name)) throw new Fault(`nothing is kept as ${name}`);
      passed.set(name, kept.get(name));
      return kept.get(name);
    },
    $call: async (inner) => {
      const [args, options] = await argumentsOf(inner, scopes, passed);
      return invoke(await find(inner.$call, scopes), args, options);
    },
    $object: async ({ $class, ...fields }) => {
      const own = { undefined: () => undefined, BigInt, Map: (pairs) => new Map(pairs), Uint8Array: (data) => new Uint8Array(data) };
      if ($class === undefined) return fields;
      if (Object.hasOwn(own, $class)) return own[$class](fields.$value);
      return invoke(await find($class, scopes), ["$value" in fields ? fields.$value : fields], {});
    },
  };
  return [await decode(request.args ?? [], special), optionsOf(await decode(request.kwargs ?? {}, special))];
}

async function answer(request, scopes) {
  if (request.protocol !== 1) throw new Fault(`this probe speaks protocol 1, not ${request.protocol}`);
  const passed = new Map();
  const [args, options] = await argumentsOf(request, scopes, passed);
  const asWritten = new Map(Object.keys(request.kwargs ?? {}).map((name) => [optionName(name), name]));
  const given = () => {
    const kwargs = Object.fromEntries(Object.entries(options).map(([name, value]) => [asWritten.get(name) ?? name, value]));
    const encoder = new Encoder({ opaque: passed, glancing: true });
    return { args: encoder.text(args), kwargs: encoder.text(kwargs) };
  };
  const states = () => [...passed].map(([name, each]) => `${JSON.stringify(name)}:${new Encoder({ glancing: true }).text(each)}`);
  const [before, statesBefore] = [given(), states()];
  const found = await find(request.get ?? request.call, scopes);
  const others = new Map([...kept].filter(([name]) => name !== request.get)); // to read a kept object is to ask what it holds
  const reply = {};
  let value;
  try {
    value = await (request.get ? found[0][found[1]] : invoke(found, args, options));
  } catch (error) {
    if (error instanceof Fault) throw error;
    reply.error = JSON.stringify(errorOf(error));
  }
  if (!reply.error) reply.value = request.keep ? "null" : await new Encoder({ kept: others }).settledText(value);
  for (const [part, text] of Object.entries(given())) if (text !== before[part]) reply[part] = text;
  if (passed.size) reply.kept = `{${states().filter((state) => !statesBefore.includes(state))}}`;
  if (!reply.error && request.keep) kept.set(request.keep, value);
  return `{${Object.entries(reply).map(([part, text]) => `"${part}":${text}`)}}`;
}

function* linesOf(descriptor) {
  const buffer = Buffer.alloc(1 << 16);
  let pieces = [];
  for (let size; (size = fs.readSync(descriptor, buffer)); ) {
    pieces.push(Buffer.from(buffer.subarray(0, size)));
    if (buffer[size - 1] === 10) {
      yield Buffer.concat(pieces).toString(); // the next request waits for this one's reply
      pieces = [];
    }
  }
}

const flushed = (stream) => stream.writableLength && new Promise((done) => stream.write("", done));

async function serve() {
  const requests = fs.openSync("/dev/stdin", "r");
  const replies = fs.openSync(process.env.LIKEWISE_REPLY, "w");
  delete process.env.LIKEWISE_REPLY;
  fs.closeSync(0);
  fs.openSync("/dev/null", "r"); // takes its place, so that the functions' stdin is empty
  const scopes = await load(moduleName);
  for (const line of linesOf(requests)) {
    const reply = await answer(parseRequest(line), scopes).catch((error) =>
      JSON.stringify({ fault: error instanceof Fault ? error.message : String(error) }),
    );
    await new Promise(setImmediate); // what the call left for the next turn belongs to it
    await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
    fs.writeFileSync(replies, reply + "\n");
  }
}

// Prints, in hex, the module's own file, all that importing it loads, and what the modules named on stdin add to that.
async function locate() {
  const report = (found) => {
    fs.writeFileSync(1, "\n" + Buffer.from(JSON.stringify(found)).toString("hex"));
    process.reallyExit(0); // past the module's timers, and what it prints on exit
  };
  const named = fs.readFileSync(0, "utf8").split("\n").filter(Boolean);
  const origin = await fileOf(moduleName).catch(() => report({ missing: "no such file or package" }));
  const session = new (await import("node:inspector")).Session();
  const scripts = new Set();
  session.connect();
  session.post("Debugger.enable");
  session.on("Debugger.scriptParsed", ({ params }) => scripts.add(params.url));
  await load(origin).catch((error) =>
    report({ [/MODULE_NOT_FOUND/.test(error?.code) ? "missing" : "failure"]: String(error).split("\n")[0] }),
  );
  const loaded = () => {
    const files = [...scripts].filter((url) => url.startsWith("file:")).map((url) => fileURLToPath(url));
    return [...files, ...Object.keys(require.cache)].filter((file) => fs.existsSync(file));
  };
  const files = loaded();
  const origins = {};
  for (const name of named) {
    await fileOf(name).then((file) => load((origins[name] = file))).catch(() => {}); // the step that names it will say why
  }
  await flushed(process.stdout);
  report({ origin, files, origins, further: loaded().filter((file) => !files.includes(file)) });
}

await { serve, locate }[action]();
