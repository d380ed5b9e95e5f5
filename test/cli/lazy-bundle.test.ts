import { expect, test } from "vitest";
import { splitBundle } from "../../build/chunks.mjs";
import { deferConstants } from "../../build/lazy-constants.mjs";

/** Runs `source` as the bundle `main`. `events` has the name of each loaded file, and each argument of `record`. */
function runBundle(source, chunkPatterns = {}) {
  const sources = new Map(splitBundle(`// src/main.ts\n${source}`, "main", chunkPatterns));
  const [events, modules] = [[], new Map()];
  const record = (value) => {
    events.push(value);
    return value;
  };
  const requireFile = (id) => {
    if (!modules.has(id)) {
      modules.set(record(id), { exports: {} });
      const runFile = new Function("module", "require", "record", deferConstants(sources.get(id.slice("./".length))));
      runFile(modules.get(id), requireFile, record);
    }
    return modules.get(id).exports;
  };
  return { exports: requireFile("./main.cjs"), events, sources };
}

test("a constant initializes once, on its first use", () => {
  const { exports, events } = runBundle(`
var USED = record("used");
var UNUSED = record("unused");
module.exports = { read: () => [USED, USED] };`);
  expect(events).toEqual(["./main.cjs"]);
  expect(exports.read()).toEqual(["used", "used"]);
  expect(events).toEqual(["./main.cjs", "used"]);
});

test.for([
  ["({ KEY })", { KEY: "value" }],
  ["({ KEY: 1 }).KEY", 1],
  ["({ [KEY]: 1 })", { value: 1 }],
  ["({ value: 1 })[KEY]", 1],
  ["(({ key = KEY }) => key)({})", "value"],
  ["new Derived() instanceof Base", true],
  ["[counter++, counter]", [1, 2]],
])("%s keeps its value", ([expression, expected]) => {
  const { exports } = runBundle(`
var KEY = String("value");
var Base = class {};
var Derived = class extends Base {};
var counter = Number(1);
module.exports = { value: ${expression} };`);
  expect(exports.value).toEqual(expected);
});

test("a chunk loads on first use, shares the main file's objects, and holds what only it needs", () => {
  const source = `
var SHARED = {};
function getPrivate() { return "private"; }
function runRare() { return [SHARED, getPrivate()]; }
module.exports = { getShared: () => SHARED, run: () => runRare() };`;
  const { exports, events, sources } = runBundle(source, { rare: /#runRare$/ });
  const shared = exports.getShared();
  expect(events).toEqual(["./main.cjs"]);
  expect(exports.run()[0]).toBe(shared);
  expect(events).toEqual(["./main.cjs", "./main-rare.cjs"]);
  expect(sources.get("main.cjs")).not.toContain("private");
});

test("the users of a reassigned variable stay in the main file", () => {
  const source = `
var count = 0;
function increment() { count += 1; }
function getCount() { return count; }
module.exports = { run: () => [getCount(), increment(), getCount()] };`;
  expect(runBundle(source, { rare: /#getCount$/ }).exports.run()).toEqual([0, undefined, 1]);
});
