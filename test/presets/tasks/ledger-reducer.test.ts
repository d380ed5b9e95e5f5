import { appendFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LedgerFile } from "../../../src/presets/tasks/ledger/ledger-file.ts";
import { openDispatch } from "../../../src/presets/tasks/ledger/operations.ts";
import { getEntryState, Ledger } from "../../../src/presets/tasks/ledger/reducer.ts";
import { buildLedgerRecord, buildOpenRecord, buildSettleRecord, toJsonLines } from "../../support/build.ts";
import { createTempDirectory } from "../../support/cli.ts";

const arbitraryId = fc.constantFrom("a", "b", "c", "d");
const arbitraryAgentId = fc.constantFrom(undefined, "x", "y");
const arbitraryRecord = fc.oneof(
  fc.tuple(arbitraryId, arbitraryAgentId).map(([id, agentId]) => buildOpenRecord(id, "coder", { agentId })),
  fc.tuple(arbitraryId, fc.string()).map(([id, nonce]) => buildSettleRecord(id, { nonce })),
  arbitraryId.map((id) => buildLedgerRecord({ event: "gate", id, step: "lint", result: "pass" })),
);

const parseEntries = (text) => [...Ledger.parse(text).entries.values()];
const parseWithoutLineNumbers = (text) => parseEntries(text).map(({ line, ...entry }) => entry);

test("invalid lines and CRLF change no other record", () => {
  const truncatedRecord = arbitraryRecord.map((record) => JSON.stringify(record).slice(0, -3));
  const invalidLine = fc.oneof(fc.json(), fc.string(), truncatedRecord);
  fc.assert(
    fc.property(fc.array(fc.tuple(arbitraryRecord, invalidLine)), (pairs) => {
      const corruptText = pairs.map(([record, line]) => `${line}\n${JSON.stringify(record)}\r\n`).join("");
      const validText = toJsonLines(pairs.map(([record]) => record));
      expect(parseWithoutLineNumbers(corruptText)).toEqual(parseWithoutLineNumbers(validText));
    }),
  );
});

test("a record after 500 invalid lines is read", () => {
  const text = '{"a":{"b":1}\n'.repeat(500) + toJsonLines([buildOpenRecord("a", "coder")]);
  const { entries, invalidLines } = Ledger.parse(text);
  expect([[...entries.keys()], invalidLines.length]).toEqual([["a"], 500]);
});

test("no later line changes a settled dispatch, and no agent has two open dispatches", () => {
  fc.assert(
    fc.property(fc.array(arbitraryRecord), fc.array(arbitraryRecord), (earlierRecords, laterRecords) => {
      const { entries } = Ledger.parse(toJsonLines([...earlierRecords, ...laterRecords]));
      for (const entry of parseEntries(toJsonLines(earlierRecords))) {
        if (entry.settleRecord) expect(entries.get(entry.openRecord.id)).toEqual(entry);
      }
      const agentIds = [...entries.values()]
        .filter((entry) => getEntryState(entry) === "open")
        .flatMap(({ openRecord }) => openRecord.agentId ?? []);
      expect(agentIds).toEqual([...new Set(agentIds)]);
    }),
  );
});

test("an append is retried if a truncated line was written after the last read", () => {
  const path = join(createTempDirectory(), "ledger.jsonl");
  const file = new LedgerFile(path);
  appendFileSync(path, '{"ledgerVersion":1,"ev');
  const { id } = openDispatch(file, { runId: "r", role: "coder", isOpenedByHook: false });
  expect([...new LedgerFile(path).parse().entries.keys()]).toEqual([id]);
});
