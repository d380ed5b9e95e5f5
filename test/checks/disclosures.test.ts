import fc from "fast-check";
import { expect, test } from "vitest";
import { findDisclosedNames, normalizeName } from "../../src/transcript/answers/disclosure-parser.ts";
import { buildApproval, buildComment, buildOutput, buildQueue, buildRouting, CORRECTNESS } from "../support/build.ts";
import { checkFiles } from "../support/cli.ts";

const NAMES = [
  "holistic",
  "security-auth",
  "auth",
  "test-adequacy",
  "docs",
  "docs-reviewer",
  "first-pass",
  "look-and-feel",
];
const listDisclosed = (body, names = NAMES) => {
  const keys = findDisclosedNames(body, new Set(names.map(normalizeName)));
  return names.filter((name) => keys.includes(normalizeName(name)));
};
const PHRASE = "not assessed this run";

test.for([
  [`Note: holistic ${PHRASE} (shed under the low-tier run budget).`, ["holistic"]],
  [`</details>Note: security/auth ${PHRASE}.`, ["security-auth"]],
  [`Fine. **Note:** \`TEST_ADEQUACY\` was _not assessed_ this run.`, ["test-adequacy"]],
  [`- The holistic, docs, and Test Adequacy reviewers were ${PHRASE}`, ["holistic", "test-adequacy", "docs"]],
  [`1. holistic lens and the docs pass ${PHRASE}`, ["holistic", "docs"]],
  [`Note: holistic and skill-auditor ${PHRASE}`, ["holistic"]],
  [`Note: security-\nauth not\r\nassessed this run`, ["security-auth"]],
  [`Note: docs-reviewer ${PHRASE}`, ["docs-reviewer"]],
  [`Note: first-pass and look and feel ${PHRASE}`, ["first-pass", "look-and-feel"]],
  [`Reviewed:\n- holistic\n- docs ${PHRASE}`, ["docs"]],
  [`Note: holistic ${PHRASE} (shed).\nNote: docs ${PHRASE} (shed).`, ["holistic", "docs"]],
  [`<sub>Note: [holistic](https://example.com) ${PHRASE}</sub>`, ["holistic"]],
  [`Escape \`<!--\` here.\nNote: holistic ${PHRASE}. \`-->\``, ["holistic"]],
  [`When i <n it fails.\nNote: holistic ${PHRASE} (a > b).`, ["holistic"]],
  [`Note: holistic ${PHRASE}, but docs was clean.`, ["holistic"]],
  [`Note: oauth ${PHRASE}`, []],
  [`Note: user-auth ${PHRASE}`, []],
  [`Note: user auth ${PHRASE}`, []],
  [`It is untrue that holistic was ${PHRASE}`, []],
  [`We ran holistic, and the rest was ${PHRASE}`, []],
  [`The sample says "holistic ${PHRASE}".`, []],
  [`"holistic ${PHRASE}" is the wording.`, []],
  [`<!--\nNote: holistic ${PHRASE}\n-->`, []],
  [`Fine. <!-- x\nNote: holistic ${PHRASE}`, []],
  [`<span title="a > b. Note: holistic ${PHRASE}"></span>`, []],
  [`[x](https://example.com "Fine. Note: holistic ${PHRASE} (shed).")`, []],
  [`[//]: # (Fine. Note: holistic ${PHRASE})`, []],
  [`![holistic ${PHRASE}](a.png)`, []],
] as const)("%j discloses %j", ([body, names]) => {
  expect(listDisclosed(body)).toEqual(names);
});

test("every formatting of a disclosure gives its names and no others", () => {
  const arbitraryFormatting = fc.record({
    names: fc.uniqueArray(fc.constantFrom("holistic", "security-auth", "auth", "test-adequacy"), { minLength: 1 }),
    start: fc.constantFrom("", "Fine. ", "Fine\n", "</details>\n", "- ", "* "),
    label: fc.constantFrom("", "Note: ", "**Note:** ", "NOTE: the "),
    hyphen: fc.constantFrom("-", " ", "/", "_"),
    emphasis: fc.constantFrom("", "`", "**", "_"),
    separator: fc.constantFrom(", ", " and ", ", and the "),
    filler: fc.constantFrom("", " was", " reviewer", " lens was", " pass were"),
    lineBreakIndex: fc.nat(20),
  });
  fc.assert(
    fc.property(arbitraryFormatting, ({ names, start, label, hyphen, emphasis, separator, filler, lineBreakIndex }) => {
      const list = names.map((name) => emphasis + name.replaceAll("-", hyphen) + emphasis).join(separator);
      let spaceCount = 0;
      const disclosure = `${label}${list}${filler} ${PHRASE}.`.replaceAll(" ", () =>
        spaceCount++ === lineBreakIndex ? "\r\n" : " ",
      );
      expect(listDisclosed(start + disclosure).sort()).toEqual(names.toSorted());
    }),
  );
});

test("arbitrary text never throws, and never discloses a name that it does not contain", () => {
  const arbitraryFragment = fc.constantFrom(
    PHRASE,
    "Note:",
    "docs",
    "and",
    ",",
    "<!--",
    "-->",
    "<a b=",
    '"',
    "`",
    "[",
    "](",
    ")",
    "\n",
    " ",
    "-",
    ". ",
  );
  fc.assert(
    fc.property(
      fc.array(arbitraryFragment, { size: "medium" }),
      (fragments) => !listDisclosed(fragments.join("")).includes("holistic"),
    ),
  );
});

test.for([
  ["caf\u00e9", "cafe\u0301"],
  ["cafe\u0301", "caf\u00e9"],
])("the planned name %j is disclosed as %j", async ([plannedName, disclosedName]) => {
  const queue = buildQueue(buildApproval(`Note: ${disclosedName} ${PHRASE}.`));
  expect((await checkFiles({ ...queue, ...CORRECTNESS, ...buildRouting(plannedName) })).codes).toEqual([]);
});

test.for([
  ["claim-validator", "claim validation", true, []],
  ["docs", "docs", true, []],
  ["docs", "docs", false, ["outputs"]],
  ["docs", "docs reviewer", true, ["outputs"]],
] as const)(
  "a check that requires %s, a comment that discloses %j, and unless-disclosed: %s",
  async ([agent, disclosedName, unlessDisclosed, expectedCodes]) => {
    const rule = { id: "outputs", staged: { agents: [agent] }, "unless-disclosed": unlessDisclosed };
    const report = await checkFiles({
      ...buildQueue(buildComment(`Note: ${disclosedName} ${PHRASE}.`)),
      ...buildRouting("docs-reviewer"),
      "policy.yml": { version: 1, rules: [rule] },
    });
    expect([report.exitCode, report.codes]).toEqual([expectedCodes.length, expectedCodes]);
  },
);

test("the preset accepts a disclosure only in the review's body", async () => {
  const queue = buildQueue(buildComment(`Note: docs ${PHRASE}.`), buildApproval());
  const report = await checkFiles({ ...queue, ...CORRECTNESS, ...buildRouting("docs"), ...buildOutput("docs", "") });
  expect(report.codes).toEqual(["shed-undisclosed"]);
});
