// Text only ever becomes text nodes, so markup in it stays text.
export const byId = (id) => document.getElementById(id);

/** Children that are null, false or empty are left out. */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

export function disclosure(className, summary, ...children) {
  return element("details", className, element("summary", "", summary), ...children);
}

/** The words beside a sign say the same, so a screen reader skips it. */
export function sign(character) {
  const node = element("span", "sign", character);
  node.setAttribute("aria-hidden", "true");
  return node;
}
