// Tool calls that wait for approval, with their exact arguments.
import { button, element } from "./elements.js";
import { word } from "./language.js";

// These characters are unseen, or reorder what stands around them.
const UNSEEN = /[\p{Cf}\p{Zl}\p{Zp}]/gu;

export function callText(call) {
  const shown = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  const text = `${call.tool} ${JSON.stringify(call.arguments, null, 2)}`;
  return element("code", "call", text.replace(UNSEEN, shown));
}

/**
 * Without `onApprove`, the calls are only listed. The question is answered anew, so a call that
 * was `approvedBefore` may be wanted again. It could place an order twice, and starts unticked.
 */
export function approval({ calls, approvedBefore, onApprove }) {
  const title = element("h4", "", word("notRun"));
  if (!onApprove) return element("section", "approval", title, ...calls.map(callText));

  const choices = [
    ...calls.map((call) => choice(call, { isNew: true })),
    ...approvedBefore.map((call) => choice(call, { isNew: false })),
  ];
  const ticked = () => choices.filter((each) => each.box.checked).map((each) => each.call);
  const approve = button("primary", () => onApprove(ticked()), word("approve"));
  const section = element(
    "section",
    "approval",
    title,
    ...choices.map((each) => each.label),
    element("p", "quiet", word("approvalHint")),
    approve,
  );
  section.addEventListener("change", () => {
    approve.disabled = ticked().length === 0;
  });
  return section;
}

function choice(call, { isNew }) {
  const box = element("input", "");
  box.type = "checkbox";
  box.checked = isNew;
  const warning = !isNew && element("span", "warning", word("approvedBefore"));
  const label = element("label", "choice", box, element("span", "", callText(call), warning));
  return { call, box, label };
}
