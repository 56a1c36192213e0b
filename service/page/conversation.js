// The turns on the page, and the one question that may be under way. All of it lives in memory.
import { Failure, askService } from "./client.js";
import { byId } from "./elements.js";
import { readTrace } from "./traces.js";
import { Turn } from "./turn.js";

// These are for the model, in the answer's language. Chat clients' history has the same words.
const NOT_CONFIRMED = {
  en: "(Not confirmed by the sources; do not rely on it.)",
  zh: "（未经来源证实，不可作为依据。）",
};
const NO_ANSWER = { en: "No answer was found.", zh: "未能得出答案。" };

/** A draft that failed must not come back to the model as a fact, nor what an abstention adds. */
function answerInHistory({ answer, status, claims, language }) {
  if (!answer) return NO_ANSWER[language];
  const hasFailed = status === "uncertain" || claims.some((each) => each.verdict !== "supported");
  return hasFailed ? `${NOT_CONFIRMED[language]} ${answer}` : answer;
}

/** If `change` removes the button that has the focus, such as Stop, the turn takes the focus. */
function keepingFocus(turn, change) {
  const focused = document.activeElement;
  change();
  if (!focused.isConnected) turn.node.focus({ preventScroll: true });
}

export class Conversation {
  turns = [];
  #asking = null; // This aborts the request that is under way.

  get isAsking() {
    return this.#asking !== null;
  }

  /** The latest question that was asked here. An opened trace is none. */
  get latest() {
    return this.turns.find((turn) => turn.isLatest);
  }

  /** An opened trace is left out, since it may be about another patient. */
  get history() {
    const answered = this.turns.filter((turn) => turn.result && !turn.fileName);
    const standing = answered.filter((turn) => !turn.isAskedAgain);
    return standing.map((turn) => [turn.request.question, answerInHistory(turn.result)]);
  }

  /** Whether the last answer was given for other facts than these, perhaps another patient's. */
  wasAnsweredForOther(context) {
    const last = this.turns.findLast((turn) => turn.result && !turn.fileName);
    return last !== undefined && last.request.context !== context;
  }

  /** Resolves when the turn has ended, in whatever way. */
  async ask({ request, key, actions }) {
    const requests = [...this.turns.map((each) => each.request), request];
    const approvedEver = requests.flatMap((each) => each.approve ?? []);
    const turn = new Turn({ request, approvedEver, actions });
    keepingFocus(turn, () => {
      this.#makeLatest(turn);
      this.#append(turn);
    });
    const asking = new AbortController();
    this.#asking = asking;
    try {
      for await (const [name, data] of askService(request, key, asking.signal)) {
        this.#change(turn, () => turn.receive(name, data));
      }
    } catch (error) {
      let failure = error instanceof Failure ? error : new Failure("failed", String(error));
      if (asking.signal.aborted) failure = new Failure("stopped");
      asking.abort();
      this.#change(turn, () => turn.fail(failure));
    }
    if (this.#asking === asking) this.#asking = null;
    return turn;
  }

  stop() {
    this.#asking?.abort();
    this.#asking = null;
  }

  /** The turn is drawn before it is shown, so a broken file changes nothing. */
  async open(file) {
    const result = await readTrace(file);
    const given = result.trace[0]?.passages ?? [];
    const context = given.filter((each) => each.origin === "context").map((each) => each.text);
    const request = { question: result.question, context: context.join("\n") };
    const turn = new Turn({ request, fileName: file.name });
    turn.receive("result", result);
    this.#append(turn);
  }

  /** Returns the turns that were shown until now. */
  replace(turns) {
    this.stop();
    const before = this.turns;
    this.turns = turns;
    byId("turns").replaceChildren(...turns.map((turn) => turn.node));
    byId("announcement").textContent = "";
    this.draw();
    return before;
  }

  draw() {
    for (const turn of this.turns) turn.draw();
  }

  /** A second try takes the place of a first that gave nothing. */
  #makeLatest(turn) {
    const before = this.latest;
    turn.isLatest = true;
    if (!before) return;
    before.isLatest = false;
    before.drawOutcome();
    const isASecondTry = !before.result && before.request.question === turn.request.question;
    // The record of an approval stays, since its call may have been made.
    if (isASecondTry && !before.request.approve) {
      before.node.remove();
      this.turns = this.turns.filter((each) => each !== before);
    }
  }

  #append(turn) {
    turn.draw();
    this.turns.push(turn);
    byId("turns").append(turn.node);
    turn.scrollIntoView();
    byId("announcement").textContent = turn.announcement;
  }

  /** A new state is announced. It is scrolled to, unless the reader has gone to an earlier turn. */
  #change(turn, change) {
    const before = turn.state;
    keepingFocus(turn, change);
    if (turn.state === before || !turn.node.isConnected) return;
    byId("announcement").textContent = turn.announcement;
    const lowerEdge = byId("scroller").getBoundingClientRect().bottom;
    const isInView = turn.node.getBoundingClientRect().top < lowerEdge;
    if (isInView) turn.scrollIntoView();
  }
}
