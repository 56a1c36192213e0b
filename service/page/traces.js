// Reads and writes the JSON of `tcrag ask --json`.
import { parseExactly } from "./client.js";

const TRACE_VERSION = 1;
const MAX_TRACE_BYTES = 64 << 20;
const STATUSES = ["converged", "uncertain", "no_answer", "error"];

export async function readTrace(file) {
  if (file.size > MAX_TRACE_BYTES) throw new RangeError("The file is too large.");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = bytes[0] === 0xff ? "utf-16le" : "utf-8"; // PowerShell's > writes the first.
  const result = parseExactly(new TextDecoder(encoding).decode(bytes));

  const hasTexts = typeof result.question === "string" && typeof result.answer === "string";
  const isKnown = result.version <= TRACE_VERSION && STATUSES.includes(result.status);
  if (!hasTexts || !isKnown) throw new TypeError("The file is no trace.");
  return result;
}

export function saveTrace(result) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(result, null, 2)]));
  link.download = "trace.json";
  link.click();
  URL.revokeObjectURL(link.href);
}
