// The state value after each event, against σ. Until something is valued it is infinite.
const [LEFT, RIGHT, INFINITY, TOP, BOTTOM] = [40, 348, 12, 34, 150];

export function plot({ trace, sigma, monitor }) {
  const states = trace.map((event) => event.state);
  const highest = states.reduce((a, b) => Math.max(a, b ?? 0), 1.25 * sigma);
  const x = (index) => LEFT + 10 + ((RIGHT - LEFT - 10) * index) / Math.max(states.length - 1, 1);
  const y = (state) => (state === null ? INFINITY : BOTTOM - ((BOTTOM - TOP) * state) / highest);
  const number = (state) => (state === null ? "∞" : String(Number(state.toPrecision(2))));
  const tick = (state) => shape("text", { x: LEFT - 6, y: y(state) + 4, "text-anchor": "end" }, number(state));
  const steps = states.map((state, i) => (i ? `H${x(i)}V${y(state)}` : `M${x(0)} ${y(state)}`));
  const dots = states.map((state, i) => {
    const className = state === null ? "" : state < sigma ? "passed" : "held";
    return shape("circle", { cx: x(i), cy: y(state), r: 4, class: className }, shape("title", {}, number(state)));
  });
  const label = `${monitor}: ${states.map(number).join(", ")}; σ = ${number(sigma)}`;
  return shape(
    "svg",
    { class: "plot", viewBox: "0 0 360 170", role: "img", "aria-label": label },
    shape("path", { d: `M${LEFT} ${INFINITY - 6}V${BOTTOM}H${RIGHT}`, class: "axis" }),
    ...[0, highest, null].map(tick),
    shape("path", { d: `M${LEFT} ${y(sigma)}H${RIGHT}`, class: "sigma" }),
    shape("text", { x: LEFT + 6, y: y(sigma) - 5, class: "held" }, `σ = ${number(sigma)}`),
    shape("text", { x: RIGHT, y: BOTTOM + 15, "text-anchor": "end" }, monitor),
    shape("path", { d: steps.join(""), class: "curve" }),
    ...dots,
  );
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
