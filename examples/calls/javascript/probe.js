// A probe for any CommonJS module. Usage: node probe.js MODULE
const fs = require("node:fs");
const readline = require("node:readline");

const subject = require(process.argv[2]);
const kept = new Map();
const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([k, v]) => [k, change(v)]));

function decode(value) {
  if (Array.isArray(value)) return value.map(decode);
  if (value === null || typeof value !== "object") return value;
  if (kept.has(value.$ref)) return kept.get(value.$ref);
  if ("$tuple" in value) return decode(value.$tuple);
  if ("$set" in value) return new Set(decode(value.$set));
  if ("$dict" in value) return new Map(decode(value.$dict));
  if ("$bytes" in value) return Buffer.from(value.$bytes, "base64");
  if ("$float" in value) return Number(value.$float);
  if (Object.keys(value).some((key) => key.startsWith("$"))) throw new Error(`cannot read ${JSON.stringify(value)}`);
  return mapValues(value, decode);
}

function encode(value) {
  if (value === undefined || value === null) return null;
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : { $float: String(value) };
  if (Array.isArray(value)) return Array.from(value, encode);
  if (value instanceof Set) return { $set: Array.from(value, encode) };
  if (value instanceof Map) return { $dict: Array.from(value, encode) };
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString("base64") };
  if (value.constructor === Object) return { $dict: Object.entries(value).map(encode) };
  for (const [name, object] of kept) if (object === value) return { $ref: name };
  throw new Error(`a ${value.constructor?.name} has no faithful form`);
}

async function answer(request) {
  const names = request.call.split(".");
  const name = names.pop();
  const owner = names.reduce((object, part) => object?.[part], kept.has(names[0]) ? Object.fromEntries(kept) : subject);
  const target = owner?.[name];
  if (typeof target !== "function") throw new Error(`no function is named ${request.call}`);
  const given = { args: decode(request.args), kwargs: decode(request.kwargs) };
  const before = mapValues(given, (each) => JSON.stringify(encode(each)));
  const args = Object.keys(given.kwargs).length ? [...given.args, given.kwargs] : given.args;
  let reply;
  try {
    reply = { value: /^class\b/.test(String(target)) ? new target(...args) : await target.apply(owner, args) };
  } catch (error) {
    reply = { error: { type: error?.name ?? typeof error, message: String(error?.message ?? error) } };
  }
  if ("value" in reply && request.keep) kept.set(request.keep, reply.value);
  if ("value" in reply) reply.value = request.keep ? null : encode(reply.value);
  if (JSON.stringify(encode(given.args)) !== before.args) reply.args = encode(given.args);
  if (JSON.stringify(encode(given.kwargs)) !== before.kwargs) reply.kwargs = mapValues(given.kwargs, encode);
  return reply;
}

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await answer(JSON.parse(line)).catch((error) => ({ fault: error.message }));
    fs.appendFileSync(process.env.LIKEWISE_REPLY, JSON.stringify(reply) + "\n");
  }
})();
