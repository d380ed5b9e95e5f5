// Edits a user's settings file so that it ends byte for byte as it began. While the file has any job's hooks, a backup
// beside it holds the original, so that the last job to finish can restore it, whichever job was the first.
import {
  chmodSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmdirSync,
  statSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { defineObjectCodec, STRING } from "../../base/codec.ts";
import { getErrorCode, UserError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { validateObject } from "../../base/json-validation.ts";
import { LIMITS } from "../../base/limits.ts";
import { describeReadFailure, getPresentValue } from "../../base/read-result.ts";
import { hasEntry, removeFile, writeAtomically } from "../../base/write.ts";
import { parseJsonFile, readTextFile } from "../../run/text-files.ts";

interface Backup {
  /** The original bytes in Base64. It is `undefined` if the file did not exist. */
  readonly content: string | undefined;
  /** The user's settings after the first edit. If they differ at the end, the user has changed the file meanwhile. */
  readonly userSettings: string;
  /** The outermost directory that the first edit created. */
  readonly createdDirectory: string | undefined;
}

type SettingsEdit = (settings: JsonObject) => JsonObject;

const BACKUP_CODEC = defineObjectCodec<Backup>({
  content: ["content", STRING.optional],
  userSettings: ["userSettings", STRING],
  createdDirectory: ["createdDirectory", STRING.optional],
});

/** Settings can contain API keys. */
const BACKUP_MODE = 0o600;
const MAX_BACKUP_BYTES = 4 * LIMITS.settingsBytes;
/** An edit takes milliseconds, so an older lock is that of a killed process. */
const LOCK_TIMEOUT_MILLISECONDS = 5000;
const LOCK_RETRY_MILLISECONDS = 10;

/** Applies `edit` to the file at `path`, which may be a link. `getUserSettings` removes the hooks of all jobs. */
export function editSettingsFile(path: string, getUserSettings: SettingsEdit, edit: SettingsEdit): void {
  const createdDirectory = mkdirSync(dirname(path), { recursive: true });
  const backupPath = `${path}.dispatch-gate-backup`;
  const hasJobHooks = (settings: JsonObject): boolean => !isEqual(settings, getUserSettings(settings));

  const finishedBackup = runWithLock(`${path}.dispatch-gate-lock`, () => {
    const file = resolveFile(path);
    const current = readSettings(file);
    const edited = edit(current);
    const backup = hasJobHooks(current) ? readBackup(backupPath) : undefined;
    const userSettings = JSON.stringify(getUserSettings(edited));
    if (hasJobHooks(edited)) {
      if (!hasJobHooks(current)) {
        const content = existsSync(file) ? readFileSync(file, "base64") : undefined;
        const stored = BACKUP_CODEC.encode({ content, userSettings, createdDirectory });
        writeAtomically(backupPath, JSON.stringify(stored), BACKUP_MODE);
      }
      if (!isEqual(current, edited)) writeSettings(file, edited);
      return undefined;
    }
    if (backup?.userSettings === userSettings) restoreFile(file, backup);
    else if (!isEqual(current, edited)) writeSettings(file, edited);
    removeFile(backupPath);
    return backup;
  });
  if (finishedBackup?.createdDirectory) removeEmptyDirectories(dirname(path), finishedBackup.createdDirectory);
}

function isEqual(a: JsonObject, b: JsonObject): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Follows a link, even a dangling one, so that the link is never replaced. */
function resolveFile(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return hasEntry(path) ? resolve(realpathSync(dirname(path)), readlinkSync(path)) : path;
}

function readSettings(file: string): JsonObject {
  const text = readTextFile(file, LIMITS.settingsBytes);
  if (text.state === "absent" || getPresentValue(text)?.trim() === "") return {};
  const settings = validateObject(parseJsonFile(text), (fields) => fields);
  if (settings.state === "present") return settings.value;
  throw new UserError(`The settings file ${file} ${describeReadFailure(settings)}. It was not changed.`);
}

function readBackup(path: string): Backup | undefined {
  const json = parseJsonFile(readTextFile(path, MAX_BACKUP_BYTES));
  return getPresentValue(validateObject(json, (fields) => BACKUP_CODEC.decode(fields, "")));
}

function writeSettings(file: string, settings: JsonObject): void {
  replaceContent(file, `${JSON.stringify(settings, null, 2)}\n`);
}

function restoreFile(file: string, { content }: Backup): void {
  if (content === undefined) removeFile(file);
  else replaceContent(file, Buffer.from(content, "base64"));
}

/** Preserves the file's mode, of which the umask may clear bits when the new file is created. */
function replaceContent(file: string, content: string | Uint8Array): void {
  const mode = statSync(file, { throwIfNoEntry: false })?.mode;
  writeAtomically(file, content, mode);
  if (mode !== undefined) chmodSync(file, mode);
}

function removeEmptyDirectories(innermost: string, outermost: string): void {
  for (let path = innermost; path.startsWith(outermost) && readdirSync(path).length === 0; path = dirname(path)) {
    rmdirSync(path);
  }
}

function runWithLock<T>(lockPath: string, operation: () => T): T {
  const timeoutTime = Date.now() + LOCK_TIMEOUT_MILLISECONDS;
  while (!tryCreateFile(lockPath) && Date.now() < timeoutTime) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_RETRY_MILLISECONDS);
  }
  try {
    return operation();
  } finally {
    removeFile(lockPath);
  }
}

function tryCreateFile(path: string): boolean {
  try {
    closeSync(openSync(path, "wx"));
    return true;
  } catch (error) {
    if (getErrorCode(error) === "EEXIST") return false;
    throw error;
  }
}
