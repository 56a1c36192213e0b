// The states of a turn. Each has words in words.js, and a look with a sign and a frame of its own.
const STATES_BY_LOOK = {
  pending: ["sending", "waiting", "working"],
  checked: ["checked"],
  doubtful: ["uncertain", "unchecked", "abstention", "noAnswer", "needsApproval", "timedOut"],
  plain: ["chat", "clarification", "stopped"],
};
export const SIGNS = { pending: "", checked: "✓", doubtful: "!", plain: "i", fault: "✕" };
export const KEY_STATES = ["needsKey", "wrongKey", "unsendableKey"];

export function lookOf(state) {
  const looks = Object.keys(STATES_BY_LOOK);
  return looks.find((look) => STATES_BY_LOOK[look].includes(state)) ?? "fault";
}

/** `converged` alone is not enough for "checked": some monitors look at no claim. */
export function stateOf(result) {
  const claims = result.claims ?? [];
  const hasConverged = result.status === "converged";
  const isSupported = claims.length > 0 && claims.every((claim) => claim.verdict === "supported");
  const isAnAnswer = (result.kind ?? "answer") === "answer";

  if (result.status === "error") return "failed";
  if (hasConverged && isAnAnswer && isSupported) return "checked";
  if (result.unapproved?.length) return "needsApproval";
  if (!hasConverged && result.limit === "seconds") return "timedOut";
  if (result.kind === "abstention") return "abstention";
  if (!result.answer) return "noAnswer";
  if (!hasConverged || claims.length > 0) return "uncertain";
  if (result.kind === "chat" || result.kind === "clarification") return result.kind;
  return "unchecked";
}
