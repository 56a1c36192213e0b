// Finds a quoted sentence in its passage. The check reads a passage on one line, without the
// source's own marks such as [2], and with each row of a table as "Heading: cell; Heading: cell."
const SPACES = /\s/y;
const SPACES_AND_MARKS = /\s|[[【]\d{1,4}(?: ?[-–,，、] ?\d{1,4}){0,20}[\]】]/y;
const OPENS_A_SENTENCE = /(?:^|[\n。！？；]|[.!?;:]\s)\s*$/;

/** The [start, end] of the sentence in the text, or null if it is not certain. */
export function placeOf(sentence, text) {
  return (
    placeWithout(SPACES, sentence, text) ??
    placeWithout(SPACES_AND_MARKS, sentence, text) ??
    placeOfRow(sentence, text)
  );
}

/** "5 mg." also stands inside "0.5 mg.", so a place that opens a sentence comes first. */
function placeWithout(skipped, sentence, text) {
  const wanted = reduced(sentence, skipped).text;
  const whole = reduced(text, skipped);
  if (!wanted) return null;
  let first = null;
  for (let at = whole.text.indexOf(wanted); at >= 0; at = whole.text.indexOf(wanted, at + 1)) {
    const start = whole.offsets[at];
    const place = [start, whole.offsets[at + wanted.length - 1] + 1];
    if (OPENS_A_SENTENCE.test(text.slice(Math.max(start - 8, 0), start))) return place;
    first ??= place;
  }
  return first;
}

/** The text without what `skipped` matches, and where each character that is left came from. */
function reduced(text, skipped) {
  const offsets = [];
  let at = 0;
  while (at < text.length) {
    skipped.lastIndex = at;
    if (skipped.test(text)) {
      at = skipped.lastIndex;
    } else {
      offsets.push(at);
      at += 1;
    }
  }
  return { text: offsets.map((offset) => text[offset]).join(""), offsets };
}

/** The one row of a table whose cells all stand in the sentence, in their order. */
function placeOfRow(sentence, text) {
  const quoted = `${bare(sentence)};`;
  const rows = [];
  for (const line of text.matchAll(/^.*[|\t].*$/gm)) {
    const cells = line[0].split(/[|\t]/).map(bare).filter(Boolean);
    if (cells.length > 1 && holdsCells(quoted, cells)) {
      rows.push([line.index, line.index + line[0].length]);
    }
  }
  return rows.length === 1 ? rows[0] : null;
}

function holdsCells(quoted, cells) {
  let rest = quoted;
  for (const [index, cell] of cells.entries()) {
    const piece = index === 0 ? `${cell};` : `:${cell};`; // The first column may have no heading.
    const at = rest.indexOf(piece);
    if (at < 0) return false;
    rest = rest.slice(at + piece.length);
  }
  return true;
}

function bare(text) {
  return reduced(text, SPACES_AND_MARKS).text.replace(/^[*.。]+|[*.。]+$/g, "");
}
