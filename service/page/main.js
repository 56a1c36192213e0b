// Joins the page's controls to the conversation. The key stays in its field, and is never stored.
import { filterKeys } from "./client.js";
import { Conversation } from "./conversation.js";
import { byId } from "./elements.js";
import { keepAnswerLanguage, switchLanguage, translate } from "./language.js";
import { addFilterRow, chosenOptions, clearFields, drawInUse, rowWithoutValue } from "./options.js";
import { KEY_STATES } from "./states.js";

const UNDO_MS = 15_000; // After this, whoever comes to the screen cannot bring a patient back.
const wideScreen = matchMedia("(min-width: 56rem)");
const conversation = new Conversation();
let undo = null; // This has the `restore` and the `timer` of the last "New conversation".

const actions = {
  stop: () => conversation.stop(),
  // An approval is not repeated, since its call may have been made before the failure.
  tryAgain: (turn) => askAsSet(turn.request.question, turn),
  approve(turn, calls) {
    if (turn.request.context !== chosenOptions().context) {
      showError("staleApproval");
      byId("question").value ||= turn.request.question;
      return;
    }
    turn.isAskedAgain = true;
    send({ ...turn.request, approve: calls });
  },
};

function submit() {
  const question = byId("question").value.trim();
  if (conversation.isAsking) {
    if (question) showError("stillAsking");
  } else if (!question) {
    showError("emptyQuestion");
  } else {
    askAsSet(question, null);
  }
}

/** Ask with the context and the filters as they are now, perhaps in the place of a `firstTry`. */
function askAsSet(question, firstTry) {
  const incomplete = rowWithoutValue();
  if (incomplete) {
    showError("emptyFilter", incomplete.key);
    byId("options").open = true;
    incomplete.field.focus();
    return;
  }
  if (firstTry) firstTry.isAskedAgain = true;
  send({ question, history: conversation.history, ...chosenOptions() });
}

async function send(request) {
  const box = byId("question");
  if (box.value.trim() === request.question) box.value = "";
  showError("");
  forgetUndo();
  makeRoom();
  if (document.activeElement === byId("key")) box.focus();

  const asking = conversation.ask({ request, key: key(), actions });
  drawAskButton();
  const turn = await asking;
  drawAskButton();
  drawContextWarning();
  if (!conversation.turns.includes(turn)) return; // A new conversation has begun.

  if (byId("error").dataset.text === "stillAsking") showError("");
  if (!turn.result && !box.value) box.value = request.question;
  if (KEY_STATES.includes(turn.state)) {
    askForKey();
    turn.scrollIntoView();
  } else if (turn.result && document.activeElement !== byId("key")) {
    byId("key-row").hidden = true;
  }
}

/** It is not `disabled`, which would take the focus from it. */
function drawAskButton() {
  byId("ask").setAttribute("aria-disabled", conversation.isAsking);
}

/** The dose on the screen may be the last patient's, and it would go along as history. */
function drawContextWarning() {
  byId("context-changed").hidden = !conversation.wasAnsweredForOther(chosenOptions().context);
}

/** On a phone, the open panel would cover the answer. */
function makeRoom() {
  if (!wideScreen.matches) byId("options").open = false;
}

function key() {
  return byId("key").value.trim();
}

function askForKey() {
  byId("key-row").hidden = false;
  byId("change-key").hidden = false;
  byId("key").focus();
  byId("key").select();
}

/** The message is kept by its name, so that it changes with the language. */
function showError(name, value = "") {
  Object.assign(byId("error").dataset, { text: name, value });
  translate();
}

async function addFilter() {
  try {
    const hasKeys = addFilterRow(await filterKeys(key()));
    showError(hasKeys ? "" : "noFilterKeys");
  } catch (failure) {
    const state = failure.state ?? "failed";
    showError(state);
    if (KEY_STATES.includes(state)) askForKey();
  }
}

async function openTrace(file) {
  try {
    makeRoom();
    await conversation.open(file);
    showError("");
    forgetUndo();
  } catch {
    showError("noTrace", file.name);
  }
}

function startAnew() {
  const isAlreadyNew = undo !== null; // A second press must not lose what the first has cleared.
  byId("question").focus();
  if (isAlreadyNew) return;
  const turns = conversation.replace([]);
  const restoreFields = clearFields();
  const restore = () => {
    conversation.replace(turns);
    restoreFields();
  };
  undo = { restore, timer: setTimeout(forgetUndo, UNDO_MS) };
  drawContextWarning();
  byId("cleared").hidden = false;
  byId("announcement").textContent = byId("cleared").firstElementChild.textContent;
  showError("");
  makeRoom();
}

function forgetUndo() {
  clearTimeout(undo?.timer);
  undo = null;
  byId("cleared").hidden = true;
}

function onClick(id, listener) {
  byId(id).addEventListener("click", listener);
}

/** The second click of a double click would hit whichever button has come under the pointer. */
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener("click", ignoreSecondClick, { capture: true });
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
byId("question").addEventListener("keydown", (event) => {
  // Enter also confirms a word in a Chinese input method. Safari says so only by this code.
  const isComposing = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || isComposing) return;
  event.preventDefault();
  if (!event.repeat) submit();
});
document.addEventListener("input", () => {
  forgetUndo();
  drawInUse();
  drawContextWarning();
});
addEventListener("beforeunload", (event) => {
  const hasText = byId("question").value.trim() || chosenOptions().context;
  const hasWork = hasText || conversation.turns.some((turn) => !turn.fileName);
  if (hasWork) event.preventDefault(); // The browser asks, since nothing is stored.
});
onClick("new", startAnew);
onClick("undo", () => {
  undo.restore();
  forgetUndo();
  drawContextWarning();
  translate();
  byId("question").focus();
});
onClick("add-filter", () => {
  forgetUndo();
  addFilter();
});
onClick("change-key", askForKey);
onClick("open", () => byId("file").click());
byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) await openTrace(target.files[0]);
  target.value = "";
});
onClick("language", () => {
  switchLanguage();
  conversation.draw();
  drawInUse();
});
wideScreen.addEventListener("change", () => {
  byId("options").open = wideScreen.matches;
});

byId("options").open = wideScreen.matches;
keepAnswerLanguage(byId("answer-language"));
translate();
