// What goes with each question: the patient's context, the filters and the answer's language.
import { button, byId, element } from "./elements.js";
import { translate, word } from "./language.js";

const KEYS_WITH_THEIR_OWN_FIELD = ["date", "superseded"];
const TEXT_FIELDS = ["question", "context", "from", "to"];

/** The fields for /v1/ask. Those that are not set are left out. */
export function chosenOptions() {
  const filters = chosenFilters();
  return {
    context: byId("context").value.trim() || undefined,
    filters: filters.size ? Object.fromEntries(filters) : undefined,
    language: byId("answer-language").value || undefined,
  };
}

/** Rows with the same key give a list of values, of which any will do. */
function chosenFilters() {
  const filters = new Map();
  const from = byId("from").value.trim() || undefined;
  const to = byId("to").value.trim() || undefined;
  if (from || to) filters.set("date", { from, to });
  if (byId("superseded").checked) filters.set("superseded", [true, false]);
  for (const { key, field } of filterRows()) {
    filters.set(key, [...(filters.get(key) ?? []), field.value.trim()]);
  }
  return filters;
}

/** To leave such a row out would search more than the user meant to. */
export function rowWithoutValue() {
  return filterRows().find(({ field }) => !field.value.trim());
}

function filterRows() {
  return [...byId("filter-rows").children].map((row) => ({
    key: row.querySelector("select").value,
    field: row.querySelector("input"),
  }));
}

/** Returns false if there is no key to offer. */
export function addFilterRow(allKeys) {
  const keys = allKeys.filter((key) => !KEYS_WITH_THEIR_OWN_FIELD.includes(key));
  if (!keys.length) return false;
  const select = element("select", "", ...keys.map((key) => new Option(key, key)));
  const field = element("input", "");
  const remove = button("", removeRow, "✕");
  select.dataset.label = "filterKey";
  field.dataset.label = "filterValue";
  remove.dataset.label = "removeFilter";
  const row = element("li", "", select, field, remove);

  function removeRow() {
    row.remove();
    byId("add-filter").focus();
    drawInUse();
  }

  byId("filter-rows").append(row);
  translate();
  drawInUse();
  select.focus();
  return true;
}

/** This shows while the panel is folded, so that nothing is sent unnoticed. */
export function drawInUse() {
  const filterCount = chosenFilters().size;
  const tags = [];
  if (byId("context").value.trim()) tags.push(word("contextInUse"));
  if (filterCount) tags.push(word("filtersInUse", filterCount));
  byId("in-use").replaceChildren(...tags.map((tag) => element("span", "tag", tag)));
}

/** Empties all that may be about one patient, and returns a function that puts it back. */
export function clearFields() {
  const texts = new Map(TEXT_FIELDS.map((id) => [id, byId(id).value]));
  const withSuperseded = byId("superseded").checked;
  const rows = [...byId("filter-rows").children];
  for (const id of TEXT_FIELDS) byId(id).value = "";
  byId("superseded").checked = false;
  byId("filter-rows").replaceChildren();
  drawInUse();

  return () => {
    for (const [id, text] of texts) byId(id).value = text;
    byId("superseded").checked = withSuperseded;
    byId("filter-rows").replaceChildren(...rows);
    drawInUse();
  };
}
