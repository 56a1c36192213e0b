// The stack and the state plot of one turn, folded away under its answer.
import { disclosure, element } from "./elements.js";
import { word } from "./language.js";
import { nameOf, passageButton } from "./passages.js";
import { plot } from "./plot.js";

export class Steps {
  node = disclosure("steps", "");
  #list = null;
  #figure = null;
  #standing = []; // These entries are on the stack now.

  /** `run` has the `trace` so far, the `monitor` and its `sigma`. */
  draw(run) {
    this.#list = element("ol", "stack");
    this.#figure = element("div", "");
    this.#standing = [];
    const hint = element("p", "quiet", word("stateHint"));
    const panels = element(
      "div",
      "panels",
      element("section", "", element("h4", "", word("stack")), this.#list),
      element("section", "", element("h4", "", word("state")), this.#figure, hint),
    );
    this.node.replaceChildren(element("summary", "", word("steps")), panels);
    this.add(run, run.trace);
  }

  /** Earlier entries stay in place, so one that is being read keeps its focus. */
  add(run, events) {
    for (const event of events) {
      if (event.kind === "push") this.#push(event);
      else this.#pop(event);
    }
    this.node.hidden = run.trace.length === 0;
    if (!this.node.hidden) this.#figure.replaceChildren(plot(run));
  }

  #push(event) {
    const item = entry(event);
    item.style.setProperty("--depth", this.#standing.length);
    this.#standing.push(item);
    this.#list.append(item);
  }

  #pop(event) {
    const item = this.#standing.pop();
    const text = item.querySelector(".text");
    text.replaceChildren(element("s", "", text.textContent));
    item.classList.add("popped");
    const why = event.note ? `: ${word(event.note)}` : "";
    item.append(element("p", "reason", `${word(event.cause)} ${word(event.by)}${why}`));
  }
}

function entry(event) {
  const isDoubted = event.cause === "Conclusion" && event.action === "Thought";
  let name = event.action;
  if (isDoubted) name = "doubted";
  if (event.is_call) name = "tool call";
  const value = typeof event.value === "number" && event.value.toFixed(2);
  return element(
    "li",
    isDoubted ? "doubted" : "",
    element("div", "kind", [word(name), event.tool, value].filter(Boolean).join(" · ")),
    element("div", "text", event.text),
    element("ul", "", ...event.passages.map(passageLine)),
    event.note && element("p", "reason", word(event.note)),
  );
}

function passageLine(passage) {
  return element("li", "", passageButton({ passage }, `${nameOf(passage)}: ${passage.text}`));
}
