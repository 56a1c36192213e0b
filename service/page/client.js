// Talks to the service. Whatever goes wrong becomes a Failure, which names a state of a turn.
const SILENCE_MS = 60_000; // The service sends a sign of life every 10 s.
const STATES_BY_STATUS = {
  401: "wrongKey",
  403: "forbidden",
  408: "timedOut",
  413: "tooLong",
  429: "busy",
  504: "timedOut",
};

export class Failure extends Error {
  /** `said` is the service's own message, if it gave one. */
  constructor(state, said = "") {
    super(state);
    this.state = state;
    this.said = said;
  }
}

/** Yields [name, data] for `start`, each `push` and `pop`, and lastly `result`. */
export async function* askService(request, key, signal) {
  const reply = await send("v1/ask", key, { method: "POST", body: JSON.stringify(request), signal });
  for await (const [name, data] of events(reply.body)) {
    if (name === "error") throw failureOf(data.error.code, data.error.message);
    yield [name, data];
    if (name === "result") return;
  }
  throw new Failure("unreachable");
}

/** The metadata keys that this caller may filter by. */
export async function filterKeys(key) {
  const reply = await send("v1/tools", key, {});
  const tools = await reply.json();
  return [...new Set(tools.flatMap((tool) => tool.filter_keys))].sort();
}

async function send(path, key, options) {
  // `fetch` would throw on such a key, just as it does when the network is down.
  if (/[^ -~]/.test(key)) throw new Failure("unsendableKey");
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;

  const reply = await fetch(path, { ...options, headers }).catch(connectionLost);
  if (reply.ok) return reply;
  if (reply.status === 401) throw new Failure(key ? "wrongKey" : "needsKey");
  const problem = await reply.json().catch(() => null); // A proxy's error page is no JSON.
  throw failureOf(reply.status, problem?.error?.message ?? `HTTP ${reply.status}`);
}

function failureOf(status, said) {
  const otherwise = status >= 500 ? "failed" : "refused";
  return new Failure(STATES_BY_STATUS[status] ?? otherwise, said);
}

function connectionLost() {
  throw new Failure("unreachable");
}

/** EventSource can send neither a body nor a key. */
async function* events(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MS);
    const read = await reader
      .read()
      .catch(connectionLost)
      .finally(() => clearTimeout(watchdog));
    if (read.done) return;
    const frames = (unfinished + read.value).split("\n\n");
    unfinished = frames.pop();
    for (const frame of frames) {
      const found = /^event: (\w+)\ndata: (.*)$/s.exec(frame);
      if (found) yield [found[1], parseExactly(found[2])];
    }
  }
}

/** A record number of 17 digits would be rounded, and another call approved than was asked for. */
export function parseExactly(text) {
  return JSON.parse(text, (_, value, parsed) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && /^-?\d+$/.test(parsed?.source) ? JSON.rawJSON(parsed.source) : value;
  });
}
