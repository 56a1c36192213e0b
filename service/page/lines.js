// The agent keeps a passage on one line. This gives its heading and its table rows theirs again.
const RULE = /\|(?: ?:?-{2,200}:? ?\|){2,50}/g;
const LONGEST_HEADING = 600;
const LONGEST_HEADER = 2000;

/** Only spaces become line breaks. `title` and `section` are those of the passage's source. */
export function withLines(text, { title, section }) {
  const characters = text.split("");
  for (const at of [...headingEnds(text, title, section), ...rowEnds(text)]) {
    if (characters[at] === " ") characters[at] = "\n";
  }
  return characters.join("");
}

/** A heading is a path such as "Title: Chapter: Section". */
function headingEnds(text, title, section) {
  if (!title || !section || !text.startsWith(`${title}: `)) return [];
  const at = text.slice(0, LONGEST_HEADING).indexOf(`: ${section} `, title.length);
  return at < 0 ? [] : [at + section.length + 2];
}

/** A cell may be empty, so the rule under a header says how many cells make a row. */
function* rowEnds(text) {
  for (const rule of text.matchAll(RULE)) {
    const row = `\\|(?:[^|\\n]{0,2000}\\|){${rule[0].split("|").length - 2}}`;
    const above = text.slice(Math.max(rule.index - LONGEST_HEADER, 0), rule.index);
    const header = new RegExp(`${row} $`).exec(above);
    if (!header) continue;
    yield rule.index - header[0].length - 1;
    yield rule.index - 1;
    const nextRow = new RegExp(` ${row}`, "y");
    nextRow.lastIndex = rule.index + rule[0].length;
    do {
      yield nextRow.lastIndex;
    } while (nextRow.test(text));
  }
}
