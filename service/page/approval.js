// Tool calls that wait for approval, with their exact arguments, and those that were then made.
import { button, element } from "./elements.js";
import { word } from "./language.js";

// These characters are unseen, or reorder what stands around them.
const UNSEEN = /[\p{Cf}\p{Zl}\p{Zp}]/gu;

export function callText(call) {
  const shown = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  const text = `${call.tool} ${JSON.stringify(call.arguments, null, 2)}`;
  return element("code", "call", text.replace(UNSEEN, shown));
}

/** An order that was placed must show, even if the answer then fails or never comes. */
export function callsMade(trace, approved) {
  const tools = approved.map((call) => call.tool);
  const calls = trace.filter((event) => event.kind === "push" && tools.includes(event.tool));
  const results = calls.flatMap((event) => event.passages);
  if (!results.length) return null;
  const texts = results.map((result) => element("code", "call", result.text));
  return element("section", "made", element("h4", "", word("made")), ...texts);
}

/**
 * Without `onApprove`, the `held` calls are only listed. The question is answered anew, so those
 * `approvedNow` may be wanted again. Any call that was `approvedEver` starts unticked, since it
 * could place an order twice.
 */
export function approval({ held, approvedNow, approvedEver, onApprove }) {
  const title = element("h4", "", word("notRun"));
  if (!onApprove) return element("section", "approval", title, ...held.map(callText));

  const waiting = held.map((call) => choice(call, { isNew: !isAmong(call, approvedEver) }));
  const others = approvedNow.filter((call) => !isAmong(call, held));
  const earlier = others.map((call) => choice(call, { isNew: false }));
  const choices = [...waiting, ...earlier];
  const ticked = () => choices.filter((each) => each.box.checked).map((each) => each.call);
  const approve = button("primary", () => onApprove(ticked()), word("approve"));
  const section = element(
    "section",
    "approval",
    title,
    ...waiting.map((each) => each.label),
    earlier.length > 0 && element("h4", "", word("approved")),
    ...earlier.map((each) => each.label),
    element("p", "quiet", word("approvalHint")),
    approve,
  );
  const drawButton = () => {
    approve.disabled = ticked().length === 0;
  };
  section.addEventListener("change", drawButton);
  drawButton();
  return section;
}

function isAmong(call, calls) {
  return calls.some((each) => isEqual(each, call));
}

/** The model may write the same arguments in another order. */
function isEqual(one, other) {
  const areObjects = [one, other].every((each) => typeof each === "object" && each !== null);
  if (!areObjects) return one === other;
  const keys = new Set([...Object.keys(one), ...Object.keys(other)]);
  return [...keys].every((key) => isEqual(one[key], other[key]));
}

function choice(call, { isNew }) {
  const box = element("input", "");
  box.type = "checkbox";
  box.checked = isNew;
  const warning = !isNew && element("span", "warning", word("approvedBefore"));
  const label = element("label", "choice", box, element("span", "", callText(call), warning));
  return { call, box, label };
}
