// The parts of a result: its text, its notices, each claim with its verdict, and its sources.
import { element, sign } from "./elements.js";
import { inLanguage, word } from "./language.js";
import { nameOf, opener, passageButton, withFileNames } from "./passages.js";

const VERDICT_SIGNS = { supported: "✓", contradicted: "✕", disputed: "≠", not_found: "?" };
const STATES_WITHOUT_CLAIMS = ["chat", "clarification"];

export function answerParts(result, state) {
  const parts = [answerText(result, state), notices(result), claims(result)];
  if (!STATES_WITHOUT_CLAIMS.includes(state)) parts.push(...sources(result, state));
  return parts;
}

/** Only a checked answer is set in large type. */
function answerText(result, state) {
  if (!result.answer) return null;
  const pieces = result.answer.split(/(\[\d+\])/).map((piece) => {
    const passage = result.citations.find((citation) => `[${citation.number}]` === piece);
    return passage ? mark(result, passage) : piece;
  });
  const text = inLanguage(element("p", "answer", ...pieces), result.language);
  const onlyAbstains = state === "abstention" && !result.claims?.length && !result.citations.length;
  if (state === "checked" || onlyAbstains || STATES_WITHOUT_CLAIMS.includes(state)) return text;
  return element("div", "draft", element("p", "draft-label", word("draft")), text);
}

function mark(result, passage) {
  const node = opener("mark", asEvidence(result, passage), `[${passage.number}]`);
  node.setAttribute("aria-label", word("openPassage", passage.number));
  node.title = nameOf(passage);
  return node;
}

/** A passage with the sentences of it that support a claim, or else as one that was only read. */
function asEvidence(result, passage) {
  const supported = (result.claims ?? []).filter((claim) => claim.verdict === "supported");
  const quotes = supported.flatMap((claim) => claim.support);
  const own = quotes.filter((quote) => quote.number === passage.number);
  const sentences = own.map((quote) => quote.sentence);
  return { passage, sentences, role: sentences.length ? "support" : "read" };
}

function notices(result) {
  const items = (result.notices ?? []).map((text) => notice(result, text));
  return titledList("notices", "notices", items);
}

/** A notice that opens with marks is about those passages, which the answer may not cite. */
function notice(result, text) {
  const all = allPassages(result);
  const marks = /^(?:\[\d+\])+ /.exec(text)?.[0] ?? "";
  const numbers = (marks.match(/\d+/g) ?? []).map(Number);
  const passages = numbers.map((number) => all.find((each) => each.number === number));
  if (!passages.every(Boolean)) return element("li", "notice", text);
  const buttons = passages.map((each) => passageButton(asEvidence(result, each)));
  const words = element("p", "", withFileNames(text.slice(marks.length), all));
  return element("li", "notice", ...buttons, inLanguage(words, result.language));
}

function claims(result) {
  const items = (result.claims ?? []).map((each) => claim(result, each));
  return titledList("claims", "claims", items);
}

/** Under a failed claim stands what a source says. Its name leads, as it may be of another drug. */
function claim(result, { text, verdict, reason, support, against }) {
  const hasFailed = verdict !== "supported";
  const quoted = (quote, role) => {
    const shown = { passage: passageOf(result, quote), sentences: [quote.sentence], role };
    const sentence = hasFailed && element("blockquote", "", quote.sentence);
    return element("li", "", passageButton(shown), sentence);
  };
  const quotes = [
    ...support.map((quote) => quoted(quote, "support")),
    ...against.map((quote) => quoted(quote, "against")),
  ];
  return element(
    "li",
    hasFailed ? "claim failed" : "claim",
    element("p", "verdict", sign(VERDICT_SIGNS[verdict] ?? "–"), word(`verdict ${verdict}`)),
    element(
      "div",
      "",
      inLanguage(element("p", "claim-text", text), result.language),
      reason && inLanguage(element("p", "reason", reason), result.language),
      element("ul", "", ...quotes),
    ),
  );
}

/** A passage that contradicts the answer is not among its citations, but is in the trace. */
function allPassages(result) {
  return [...result.citations, ...result.trace.flatMap((event) => event.passages)];
}

function passageOf(result, quote) {
  const found = allPassages(result).find((each) => each.number === quote.number);
  return found ?? { ...quote, text: quote.sentence };
}

function sources(result, state) {
  const isChecked = state === "checked";
  const read = isChecked ? [] : passagesLeftOnTheStack(result.trace);
  const byNumber = new Map([...read, ...result.citations].map((each) => [each.number, each]));
  const passages = [...byNumber.values()].sort((one, other) => one.number - other.number);
  const evidence = passages.map((passage) => asEvidence(result, passage));
  const lines = evidence.map((shown) => ({ role: shown.role, node: source(result, shown) }));
  const withRole = (role) => lines.filter((line) => line.role === role).map((line) => line.node);
  return [
    titledList("sources", isChecked ? "sources" : "someSources", withRole("support")),
    titledList("read", "onlyRead", withRole("read")),
  ];
}

/** The bottom entry is left out. It holds the context and the instructions, which nobody found. */
function passagesLeftOnTheStack(trace) {
  const stack = [];
  for (const event of trace) {
    if (event.kind === "push") stack.push(event);
    else stack.pop();
  }
  return stack.slice(1).flatMap((event) => event.passages);
}

function source(result, shown) {
  const warning = withFileNames(shown.passage.notice ?? "", allPassages(result));
  return element("li", "", passageButton(shown), warning && element("p", "warning", warning));
}

function titledList(className, title, items) {
  if (!items.length) return null;
  return element("section", className, element("h4", "", word(title)), element("ul", "", ...items));
}
