// The page's language and the answer's. These two choices are all that the browser stores.
import { byId } from "./elements.js";
import { WORDS } from "./words.js";

const PAGE_LANGUAGE = "tcrag.language";
const ANSWER_LANGUAGE = "tcrag.answerLanguage";
const TAGS = { en: "en", zh: "zh-Hans" };
let isChinese = (remembered(PAGE_LANGUAGE) ?? navigator.language).startsWith("zh");

/** Text that is no key, such as the model's own reason, stays as it is. */
export function word(key, value = "") {
  if (!Object.hasOwn(WORDS, key)) return key;
  const [english, chinese] = WORDS[key];
  return (isChinese ? chinese : english).replace("{}", () => value);
}

/** This tells a screen reader which voice to use. */
export function inLanguage(node, language) {
  if (Object.hasOwn(TAGS, language)) node.lang = TAGS[language];
  return node;
}

export function translate() {
  inLanguage(document.documentElement, isChinese ? "zh" : "en");
  inLanguage(byId("language"), isChinese ? "en" : "zh");
  for (const node of document.querySelectorAll("[data-text]")) {
    node.textContent = word(node.dataset.text, node.dataset.value);
  }
  for (const node of document.querySelectorAll("[data-label]")) {
    node.setAttribute("aria-label", word(node.dataset.label));
  }
}

export function switchLanguage() {
  isChinese = !isChinese;
  remember(PAGE_LANGUAGE, isChinese ? "zh" : "en");
  translate();
}

export function keepAnswerLanguage(select) {
  const language = remembered(ANSWER_LANGUAGE);
  select.value = Object.hasOwn(TAGS, language) ? language : "";
  select.addEventListener("change", () => remember(ANSWER_LANGUAGE, select.value));
}

function remembered(name) {
  try {
    return localStorage.getItem(name);
  } catch {
    return null; // The browser forbids storage.
  }
}

function remember(name, value) {
  try {
    localStorage.setItem(name, value);
  } catch {
    // The browser forbids storage, so the choice lasts until the page is closed.
  }
}
