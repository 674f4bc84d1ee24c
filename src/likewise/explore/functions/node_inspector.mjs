// Describes a module's functions, as python_inspector.py does. It runs inside a side's probe.
import { pathToFileURL } from "node:url";

// JSON, with the parameters of each function that is named. They are null where they are unknown.
export async function describe(hexOfFile, names) {
  const namespace = await import(pathToFileURL(Buffer.from(hexOfFile, "hex").toString()).href);
  const found = {};
  for (const name of names) {
    const members = [namespace, namespace.default].map((scope) => name.split(".").reduce((owner, part) => owner?.[part], scope));
    const member = members.find((each) => each !== undefined);
    if (name.includes(":")) found[name] = null;
    else if (member !== undefined) found[name] = typeof member === "function" ? parametersOf(member) : null;
  }
  return JSON.stringify(found);
}

function parametersOf(target) {
  const source = Function.prototype.toString.call(target);
  const head = /^(?:async\s*)?([\w$]+)\s*=>|^[^(){]*\(([^(){}[\]]*)\)/.exec(source);
  if (!head || source.includes("[native code]")) return null;
  const parts = (head[1] ?? head[2]).match(/(?:"[^"]*"|'[^']*'|[^,])+/g) ?? [];
  return parts.filter((part) => part.trim()).map((part) => {
    const [, rest, name, initial] = /^\s*(\.\.\.)?([^=]*?)\s*(?:=\s*(.*?)\s*)?$/s.exec(part);
    return { name, kind: rest ? "var_positional" : "positional_only", default: initial && plainValue(initial) };
  });
}

function plainValue(text) {
  try {
    return [JSON.parse(text.replace(/^'([^"]*)'$/, '"$1"'))];
  } catch {
    return [];
  }
}
