import { UserError } from "../base/errors.ts";

/** A download that cannot be evaluated. */
export class DownloadError extends UserError {
  /** A constant clause that completes "Not evaluated because ...". An audit groups runs by it. */
  readonly category: string;

  constructor(category: string, message: string) {
    super(message);
    this.category = category;
  }
}

export function createZipError(path: string, cause: string): DownloadError {
  const remedy = "Download it again, or pass the directory that contains the run.";
  const message = `${path} cannot be read as a zip: ${cause.replace(/\.$/, "")}. ${remedy}`;
  return new DownloadError("the zip is unreadable", message);
}

export function createZippedLogError(path: string): DownloadError {
  const message = `${path} is inside a zip and belongs to no downloaded run. Unpack the zip to read it as a session's log.`;
  return new DownloadError("the log is inside a zip", message);
}
