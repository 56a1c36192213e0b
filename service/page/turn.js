// One question with what came of it, live or opened from a file.
import { answerParts } from "./answer.js";
import { approval, callText, callsMade } from "./approval.js";
import { button, disclosure, element, sign } from "./elements.js";
import { word } from "./language.js";
import { SIGNS, lookOf, stateOf } from "./states.js";
import { Steps } from "./steps.js";
import { saveTrace } from "./traces.js";

const STATES_TO_TRY_AGAIN = ["stopped", "timedOut"]; // So is every fault.

export class Turn {
  state = "sending";
  result = null;
  said = ""; // This is the service's own message about a failure.
  isLatest = false; // Only the latest question can be tried again, or have its calls approved.
  isAskedAgain = false; // If so, a later turn takes its place in the history.
  node = element("article", "turn");
  #run = { trace: [] };
  #asked = element("div", "asked");
  #outcome = element("div", "");
  #steps = new Steps();
  #save = button("save", () => saveTrace(this.result));

  /**
   * `request` is the body for /v1/ask, and `approvedEver` has the conversation's approved calls.
   * A turn from a file has its `fileName`, and no `actions`.
   */
  constructor({ request, approvedEver = [], actions = null, fileName = "" }) {
    this.request = request;
    this.approvedEver = approvedEver;
    this.actions = actions;
    this.fileName = fileName;
    this.node.tabIndex = -1;
    const footer = element("div", "footer", this.#steps.node, this.#save);
    this.node.append(this.#asked, element("div", "card", this.#outcome, footer));
  }

  receive(name, data) {
    if (name === "start") {
      this.#run = { ...data, trace: [] };
      this.#enter(data.queued ? "waiting" : "working");
    } else if (name === "push" || name === "pop") {
      this.#run.trace.push(data);
      this.#steps.add(this.#run, [data]);
      this.#enter("working");
    } else if (name === "result") {
      this.result = data;
      this.#run = data;
      this.said = data.error ?? "";
      this.#drawQuestion();
      this.#enter(stateOf(data));
    }
  }

  fail({ state, said }) {
    this.said = said;
    this.#enter(state);
  }

  /** What a screen reader says when the state changes. */
  get announcement() {
    const answer = this.#outcome.querySelector(":scope > .answer")?.textContent ?? "";
    const warning = this.#outcome.querySelector(".heading .warning")?.textContent ?? "";
    return [word(this.state), word(`${this.state} hint`), warning, answer].join("\n");
  }

  /** A long question must not push the answer off the screen, nor a long answer its heading. */
  scrollIntoView() {
    this.node.scrollIntoView({ block: "start" });
    for (const part of [".notices", ".answer", ".approval", ".made", ".heading"]) {
      this.#outcome.querySelector(part)?.scrollIntoView({ block: "nearest" });
    }
  }

  draw() {
    this.#drawQuestion();
    this.drawOutcome();
    this.#steps.draw(this.#run);
  }

  drawOutcome() {
    const look = lookOf(this.state);
    const hasNotices = this.state === "checked" && this.result.notices?.length > 0;
    const heading = element(
      "div",
      "heading",
      sign(SIGNS[look]),
      element(
        "div",
        "",
        element("h3", "", word(this.state)),
        element("p", "hint", word(`${this.state} hint`)),
        hasNotices && element("p", "warning", word("readNotices")),
      ),
      this.#action(look),
    );
    const parts = [
      heading,
      this.said && disclosure("said", word("serviceSaid"), this.said),
      callsMade(this.#run.trace, this.request.approve ?? []),
    ];
    if (this.result) parts.push(this.#approval(), ...answerParts(this.result, this.state));
    this.#outcome.replaceChildren(...parts.filter(Boolean));
    this.node.dataset.look = look;
    this.#save.textContent = word("save");
    this.#save.hidden = !this.result;
  }

  #enter(state) {
    if (state === this.state) return;
    this.state = state;
    this.drawOutcome();
  }

  #drawQuestion() {
    const { question, context, approve = [] } = this.request;
    const whole = this.result?.whole_question;
    const filters = this.result?.filters ?? [];
    const note = (...children) => element("p", "quiet", ...children);
    const parts = [
      element("h2", "question", question),
      this.fileName && note(word("fromFile", this.fileName)),
      whole && note(word("searchedAs", whole)),
      filters.length > 0 && note(word("filtered", filters.join(", "))),
      context && disclosure("context quiet", word("askedWith"), context),
      approve.length > 0 && note(word("approved"), ...approve.map(callText)),
    ];
    this.#asked.replaceChildren(...parts.filter(Boolean));
  }

  #action(look) {
    if (!this.isLatest) return null;
    if (look === "pending") return button("", this.actions.stop, word("stop"));
    const canTryAgain = look === "fault" || STATES_TO_TRY_AGAIN.includes(this.state);
    return canTryAgain && button("", () => this.actions.tryAgain(this), word("again"));
  }

  #approval() {
    const held = this.result.unapproved ?? [];
    if (!held.length) return null;
    const onApprove = (ticked) => this.actions.approve(this, ticked);
    return approval({
      held,
      approvedNow: this.request.approve ?? [],
      approvedEver: this.approvedEver,
      onApprove: this.isLatest ? onApprove : null,
    });
  }
}
