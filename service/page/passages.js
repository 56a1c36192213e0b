// How a passage is named, and the dialog that shows it with the quoted sentences marked.
import { button, byId, element } from "./elements.js";
import { word } from "./language.js";
import { withLines } from "./lines.js";
import { placeOf } from "./marking.js";

// A source such as `/srv/kb/diabetes.md, § Metformin` is a file and a place in it.
const FILE_AND_PLACE = /^(.*?\.[a-z]\w{0,7})(?:, (.*))?$/is;
const FOLDERS = /(?<=^|[\s(])(?:[a-z]:)?[/\\](?:[^/\\,;()]+[/\\])+/gi;

/** Such as "Type 2 diabetes protocol · Metformin and the kidneys · 2025". A quote has one too. */
export function nameOf({ origin = "search", source, metadata = {} }) {
  if (origin !== "search") return word(`origin ${origin}`, source);
  const { file, place } = partsOf(source);
  const title = metadata.title || file;
  const parts = [title, place, metadata.date?.slice(0, 4)];
  const edition = metadata.edition;
  if (edition && !parts.includes(edition)) parts.push(word("edition", edition));
  if (metadata.superseded?.toLowerCase() === "true") parts.unshift(word("superseded"));
  return [...new Set(parts.filter(Boolean))].join(" · ");
}

function partsOf(source) {
  const found = FILE_AND_PLACE.exec(source);
  // An address stays whole, and so does a phrase such as "graph: gout (/srv/kb/edges.csv)".
  const isAFile = found && !/^\w+:(?: |\/\/)|^cohort in /.test(source);
  if (!isAFile) return { path: "", file: source.replace(FOLDERS, ""), place: "" };
  const [, path, place = ""] = found;
  const page = /^page (\d+)$/.exec(place);
  return {
    path,
    file: path.split(/[/\\]/).at(-1),
    place: page ? word("page place", page[1]) : place.replace(/^§ /, ""),
  };
}

/** A notice may name the file of another passage by its whole path on the server. */
export function withFileNames(notice, passages) {
  let shortened = notice;
  for (const passage of passages) {
    const { path, file } = partsOf(passage.source);
    if (path) shortened = shortened.replaceAll(path, () => file);
  }
  return shortened;
}

/** A button that opens the passage. `role` is "support" or "against", for its `sentences`. */
export function opener(className, { passage, sentences = [], role = "support" }, ...children) {
  const node = button(className, () => show(passage, sentences, role), ...children);
  node.setAttribute("aria-haspopup", "dialog");
  return node;
}

/** A line of a list of passages. */
export function passageButton(shown, label = nameOf(shown.passage)) {
  const number = element("b", "", `[${shown.passage.number}]`);
  return opener("passage", shown, number, " ", element("span", "", label));
}

function show(passage, sentences, role) {
  const heading = { title: passage.metadata?.title, section: partsOf(passage.source).place };
  const text = withLines(passage.text, heading);
  const places = [];
  const notFound = [];
  for (const sentence of new Set(sentences)) {
    const place = placeOf(sentence, text);
    if (place) places.push(place);
    else notFound.push(element("blockquote", "", sentence));
  }
  let meaning = "";
  if (places.length) meaning = word(`marked ${role}`);
  if (role === "read") meaning = word("marked nothing");

  const parts = [
    passage.notice && element("p", "notice", passage.notice),
    meaning && element("p", "quiet", meaning),
    notFound.length > 0 && element("div", "", element("p", "quiet", word("quotedAs")), ...notFound),
    element("p", `passage-text ${role}`, ...marked(text, places)),
    element("ul", "facts quiet", ...factsOf(passage).map((fact) => element("li", "", fact))),
  ];
  byId("passage-source").textContent = `[${passage.number}] ${nameOf(passage)}`;
  byId("passage-body").replaceChildren(...parts.filter(Boolean));
  byId("passage").showModal();
  byId("passage-body").scrollTop = 0;
  byId("passage").querySelector("mark")?.scrollIntoView({ block: "nearest" });
}

function marked(text, places) {
  const pieces = [];
  let done = 0;
  for (const [start, end] of places.sort((one, other) => one[0] - other[0])) {
    if (end <= done) continue;
    pieces.push(text.slice(done, start), element("mark", "", text.slice(Math.max(start, done), end)));
    done = end;
  }
  return [...pieces, text.slice(done)];
}

function factsOf({ origin = "search", source, metadata = {} }) {
  const facts = origin === "search" ? [word("location", source)] : [];
  for (const [key, value] of Object.entries(metadata)) {
    facts.push(`${key}: ${String(value).replaceAll("\n", ", ")}`); // A list has one item a line.
  }
  return facts;
}

// The passage may be a patient's context, which must not outlast its conversation.
byId("passage").addEventListener("close", () => {
  if (byId("passage").open) return; // Another has been opened meanwhile.
  byId("passage-source").replaceChildren();
  byId("passage-body").replaceChildren();
});
