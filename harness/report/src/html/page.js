"use strict";
// The filter lives in the address (#filter=...), so that a view can be linked to and Back undoes a click.
const input = document.getElementById("filter");
const list = document.getElementById("items");
const counter = document.getElementById("shown");
const buttons = document.querySelectorAll("[data-filter]");
// A row is one part, or has a part for each offload model.
const rows = Array.from(document.querySelectorAll(".item"), (element, index) => ({
  element,
  parts: Array.from(element.dataset.tags ? [element] : element.querySelectorAll("[data-tags]"), (part) => ({
    element: part,
    id: part.dataset.id ?? index,
    tags: part.dataset.tags.toLowerCase().split(" "),
  })),
}));
const keys = new Set(rows.flatMap((row) => row.parts.flatMap((part) => part.tags.map((tag) => tag.split(":")[0]))));
const total = new Set(rows.flatMap((row) => row.parts.map((part) => part.id))).size;
const aliases = new Map(Array.from(document.querySelectorAll("#bar data"), (it) => [it.textContent.toLowerCase(), it.value.toLowerCase()]));
const MAX_UNFOLDED = 3;

function holds(row, part, word) {
  if (aliases.has(word)) return part.tags.includes(aliases.get(word)) || !!part.element.dataset.name?.toLowerCase().includes(word);
  if (word.includes(":") && keys.has(word.split(":")[0])) return part.tags.includes(word);
  row.purpose ??= row.element.querySelector(":scope > p")?.textContent ?? "";
  part.text ??= [part.element.textContent, row.purpose, ...part.tags].join(" ").toLowerCase();
  return part.text.includes(word);
}

function applyFilter() {
  const typed = input.value.toLowerCase().trim();
  const words = aliases.has(typed) ? [typed] : typed.split(/\s+/).filter(Boolean);
  const ids = new Set();
  for (const row of rows) {
    const matching = row.parts.filter((part) => words.every((word) => holds(row, part, word)));
    matching.forEach((part) => ids.add(part.id));
    row.element.hidden = matching.length === 0;
  }
  const shown = rows.filter((row) => !row.element.hidden);
  if (words.length && shown.length <= MAX_UNFOLDED) shown.forEach((row) => (row.element.open = true));
  counter.textContent = `${ids.size} of ${total} ${counter.dataset.noun}${total === 1 ? "" : "s"}`;
  document.getElementById("hint").hidden = shown.length > 0;
  for (const button of buttons) {
    const isChosen = button.dataset.filter === input.value;
    button.setAttribute("aria-pressed", isChosen);
    if (isChosen) button.closest("details")?.setAttribute("open", "");
  }
}

function addressOf(filter) {
  return "#" + new URLSearchParams(filter ? { filter } : {});
}

function showList() {
  list.scrollIntoView();
}

function followAddress() {
  input.value = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
  applyFilter();
  if (history.state) scrollTo(0, history.state.scroll);
  else if (input.value) showList();
}

function startView(filter) {
  history.replaceState({ scroll: scrollY }, "");
  history.pushState(null, "", addressOf(filter));
}

async function copy(button) {
  const text = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that comes over plain HTTP has no clipboard.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function measureBar() {
  // It folds into more lines in a narrow window.
  document.documentElement.style.setProperty("--bar", `${document.getElementById("bar").offsetHeight}px`);
}

history.scrollRestoration = "manual";
measureBar();
new ResizeObserver(measureBar).observe(document.getElementById("bar"));
input.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  list.querySelector(".item:not([hidden]) > summary")?.focus();
});
// A browser does not scroll to what it takes for visible, though the bar covers it.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible") && !target.closest("#bar, [popover]") && target !== list) target.scrollIntoView({ block: "nearest" });
});
input.addEventListener("input", () => {
  if (location.hash.startsWith("#filter=")) history.replaceState(null, "", addressOf(input.value));
  else startView(input.value);
  applyFilter();
  showList();
});
window.addEventListener("popstate", followAddress);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  const button = target.closest("[data-filter]");
  if (!button) return;
  button.closest("[popover]")?.hidePopover();
  startView(button.dataset.filter);
  followAddress();
  list.focus({ preventScroll: true });
});
followAddress();
