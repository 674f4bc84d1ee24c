// JavaScript values as the tagged JSON of the probe's protocol, and back.
import { types } from "node:util";

const MOST_ITEMS = 1_000_000;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+[\d.eE+-]*/g;
const BIG = "$bigint"; // only between parseRequest and decode
const quote = JSON.stringify;

// The call could not be made or reported.
export class Fault extends Error {}

// A request, in which an integer that a double cannot hold keeps its digits.
export function parseRequest(line) {
  const isBig = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(line.replace(STRING_OR_NUMBER, (token) => (isBig(token) ? `{"${BIG}":"${token}"}` : token)));
}

export function errorOf(error) {
  if (!(error instanceof Error || types.isNativeError(error))) {
    return { type: typeof error, message: Object(error) === error ? new Encoder({ glancing: true }).text(error) : String(error) };
  }
  const type = error.name === "Error" ? error.constructor.name || "Error" : String(error.name);
  return { type, message: String(error.message) };
}

const list = (texts) => `[${texts.join(",")}]`;
const members = (pairs) => `{${pairs.map(([name, text]) => `${quote(name)}:${text}`).join(",")}}`;
const tagged = (tag, text) => members([[tag, text]]);
const object = (name, pairs) => tagged("$object", members([["$class", quote(name)], ...pairs]));
const wrapped = (name, text) => object(name, [["$value", text]]);
const nameIn = (named, value) => [...named].find(([, each]) => each === value)?.[0];
const isPlain = (value) => [null, Object.prototype].includes(Object.getPrototypeOf(value));
const isPlainKey = (key) => typeof key === "string" && !key.startsWith("$");
const isIndex = (key) => typeof key === "string" && /^(0|[1-9]\d*)$/.test(key);
const isState = ({ get, enumerable, value }) => get || (enumerable && typeof value !== "function"); // of a descriptor
const ownKeys = (value) => Reflect.ownKeys(value).filter((key) => Object.prototype.propertyIsEnumerable.call(value, key));

function numberText(number) {
  if (!Number.isFinite(number)) return tagged("$float", quote(String(number)));
  if (Object.is(number, -0)) return "-0.0";
  return Number.isInteger(number) && !Number.isSafeInteger(number) ? number.toExponential() : String(number);
}

// As Python writes a time in UTC.
function dateText(date) {
  if (Number.isNaN(date.getTime())) return wrapped("Date", quote("Invalid Date"));
  return tagged("$datetime", quote(date.toISOString().replace(".000Z", "+00:00").replace("Z", "000+00:00")));
}

const causesOf = (error) => Object.fromEntries(["cause", "errors"].flatMap((key) => (key in error ? [[key, error[key]]] : [])));

function* prototypesOf(value) {
  for (let at = Object.getPrototypeOf(value); at && at !== Object.prototype; at = Object.getPrototypeOf(at)) yield at;
}

// Writes values. `kept` names objects that are no plain data, and `opaque` those that always go by name.
// When `glancing`, it only looks: it awaits and drains nothing, and passes over what has no form.
export class Encoder {
  #inside = [];
  #outcomes = new Map(); // of the promises and iterators met so far
  #pending = [];

  constructor({ kept = new Map(), opaque = new Map(), glancing = false }) {
    Object.assign(this, { kept, opaque, glancing });
  }

  async settledText(value) {
    for (;;) {
      const text = this.text(value);
      if (!this.#pending.length) return text;
      await Promise.all(this.#pending.splice(0));
    }
  }

  text(value) {
    if (value === null || typeof value === "string" || typeof value === "boolean") return quote(value);
    if (value === undefined) return wrapped("undefined", "null");
    if (typeof value === "number") return numberText(value);
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? wrapped("BigInt", `${value}`) : `${value}`;
    if (typeof value === "symbol") return object("Symbol", [["description", this.text(value.description)]]);
    if (nameIn(this.opaque, value)) return tagged("$ref", quote(nameIn(this.opaque, value)));
    const depth = this.#inside.indexOf(value);
    if (depth >= 0) return tagged("$cycle", this.#inside.length - depth);
    this.#inside.push(value);
    try {
      return this.#objectText(value);
    } catch (error) {
      if (error instanceof Fault && this.glancing) return tagged("$opaque", quote(value.constructor?.name ?? ""));
      if (error instanceof Fault && nameIn(this.kept, value)) return tagged("$ref", quote(nameIn(this.kept, value)));
      throw error;
    } finally {
      this.#inside.pop();
    }
  }

  #objectText(value) {
    if (typeof value === "function") throw new Fault("a function has no faithful form (keep it, and call it)");
    const name = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
    if (typeof value.then === "function") return this.#outcomeOf(value, "Promise", async () => [["$value", await value]]);
    if (typeof value.next === "function" && (value[Symbol.iterator] || value[Symbol.asyncIterator])) {
      return this.#outcomeOf(value, "iterator", (parts) => drain(value, parts));
    }
    if (isPlain(value)) return this.#mapping(ownKeys(value).map((key) => [key, value[key]]));
    const [usualName, base] = this.#builtIn(value) ?? [];
    const isIndexed = Array.isArray(value) || ArrayBuffer.isView(value) || types.isStringObject(value);
    const keys = types.isTypedArray(value) ? [] : ownKeys(value).filter((key) => !(isIndexed && isIndex(key)));
    if (base === undefined && nameIn(this.kept, value)) return tagged("$ref", quote(nameIn(this.kept, value)));
    if (base === undefined) return object(name, this.#stateOf(value, name, keys));
    if (name === usualName && !keys.length) return base;
    return object(name, [["$value", base], ...this.#fields(value, keys)]);
  }

  // What a value holds as one of the language's own types, and the class for which that alone says all.
  #builtIn(value) {
    const items = (each) => list(Array.from(each, (item) => this.text(item)));
    const bytes = (data) => tagged("$bytes", quote(data.toString("base64")));
    if (Array.isArray(value)) {
      const itemText = (item, at) => (at in value ? this.text(item) : wrapped("hole", "null"));
      return ["Array", list(Array.from(value, itemText))];
    }
    if (types.isSet(value)) return ["Set", tagged("$set", items(value))];
    // With only text for keys, it would pass for a plain object.
    if (types.isMap(value)) return [[...value.keys()].every((key) => typeof key === "string") ? "" : "Map", tagged("$dict", items(value))];
    if (types.isDate(value)) return ["Date", dateText(value)];
    if (types.isUint8Array(value) || types.isDataView(value)) {
      return ["Buffer", bytes(Buffer.from(value.buffer, value.byteOffset, value.byteLength))];
    }
    if (types.isAnyArrayBuffer(value)) return ["", bytes(Buffer.from(value))];
    if (types.isTypedArray(value)) return ["", items(value)];
    if (types.isRegExp(value)) return ["", quote(String(value))];
    if (types.isBoxedPrimitive(value)) return ["", this.text(value.valueOf())];
    if (types.isNativeError(value)) return ["", this.text({ ...errorOf(value), ...causesOf(value) })];
    return undefined;
  }

  // An instance's public fields and getters, with its text and items if its class defines them.
  #stateOf(value, name, keys) {
    const isPublic = (key) => typeof key === "string" && !key.startsWith("_");
    const inherited = [...prototypesOf(value)].flatMap((prototype) =>
      Object.entries(Object.getOwnPropertyDescriptors(prototype)).flatMap(([key, each]) => (isState(each) ? [key] : [])),
    );
    const state = this.#fields(value, [...new Set([...keys, ...inherited])].filter(isPublic));
    if (typeof value.toString === "function" && value.toString !== Object.prototype.toString) {
      state.push(["$str", quote(String(value))]);
    }
    if (typeof value.toJSON === "function") state.push(["$json", this.text(value.toJSON())]);
    const isSized = "size" in value || "length" in value; // what has no size may be read only once
    if (value[Symbol.iterator] && (isSized || !this.glancing)) state.push(["$items", list(firstItems(value).map((item) => this.text(item)))]);
    if (state.length) return state;
    if (keys.length) return this.#fields(value, keys);
    throw new Fault(`a ${name} shows no state, so has no faithful form (keep it, and call its methods)`);
  }

  #fields(value, keys) {
    return keys.map((key) => {
      const name = String(key).replace(/^\$/, "$$$$"); // so that no field passes for $class or $value
      let field;
      try {
        field = value[key];
      } catch (error) {
        return [name, tagged("$raised", quote(errorOf(error).type))];
      }
      return [name, this.text(field)];
    });
  }

  #mapping(pairs) {
    if (pairs.every(([key]) => isPlainKey(key))) return members(pairs.map(([key, item]) => [key, this.text(item)]));
    return tagged("$dict", list(pairs.map((pair) => this.text(pair))));
  }

  #outcomeOf(value, name, settle) {
    if (this.glancing) throw new Fault(`a ${name} cannot be read without using it up`);
    if (!this.#outcomes.has(value)) {
      const parts = [];
      this.#outcomes.set(value, parts);
      const onError = (error) => (error instanceof Fault ? Promise.reject(error) : parts.push(["raised", errorOf(error)]));
      this.#pending.push(settle(parts).then((last) => parts.push(...last), onError));
      return "null"; // it is written again once it has settled
    }
    return object(name, this.#outcomes.get(value).map(([key, part]) => [key, this.text(part)]));
  }
}

function firstItems(iterable) {
  const items = [];
  for (const item of iterable) if (items.push(item) > MOST_ITEMS) throw tooMany();
  return items;
}

async function drain(iterator, parts) {
  const items = [];
  parts.push(["$value", items]);
  for (;;) {
    const { done, value } = await iterator.next();
    if (done) return value === undefined ? [] : [["returned", value]];
    if (items.push(value) > MOST_ITEMS) throw tooMany();
  }
}

const tooMany = () => new Fault(`an iterator gave more than ${MOST_ITEMS} items (keep it, and call next)`);

const READERS = {
  [BIG]: BigInt,
  $tuple: (items) => items,
  $set: (items) => new Set(items),
  $dict: (pairs) => new Map(pairs),
  $bytes: (text) => Buffer.from(text, "base64"),
  $float: (text) => {
    const number = { nan: NaN, inf: Infinity, "-inf": -Infinity }[String(text).toLowerCase().replace("inity", "")];
    if (number === undefined && Number.isNaN(Number(text))) throw new Fault(`${text} is no valid $float`);
    return number ?? Number(text);
  },
  $datetime: (text) => {
    if (Number.isNaN(Date.parse(text))) throw new Fault(`${text} is no valid $datetime for a Date`);
    return new Date(text);
  },
};

// An argument's value. `special` reads the forms that need the module: $ref, $call and $object.
export async function decode(value, special) {
  if (value === null || typeof value !== "object") return value;
  const decoded = async (pairs) => {
    for (const pair of pairs) if (typeof pair[1] === "object") pair[1] = await decode(pair[1], special);
    return pairs;
  };
  const pairs = Object.entries(value);
  if (Array.isArray(value)) return (await decoded(pairs)).map(([, item]) => item);
  if (pairs.every(([key]) => isPlainKey(key))) return Object.fromEntries(await decoded(pairs));
  if ("$call" in value) return special.$call(value);
  const [tag, body] = pairs[0];
  if (pairs.length > 1 || !(tag in READERS || tag in special)) {
    throw new Fault(`${Object.keys(value).join(", ")} has no form in JavaScript (a key that starts with $ goes in a $dict)`);
  }
  if (["$tuple", "$set", "$dict"].includes(tag) && !Array.isArray(body)) throw new Fault(`${tag} takes a list`);
  if (tag === "$object") return special.$object(Object.fromEntries(await decoded(Object.entries(body))));
  return (READERS[tag] ?? special[tag])(await decode(body, special));
}
