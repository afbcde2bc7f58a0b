"use strict";
// The filter lives in the address (#filter=...), so that a view can be linked to.
const input = document.getElementById("filter");
const items = Array.from(document.querySelectorAll(".item"), (element) => ({
  element,
  tags: element.dataset.tags.toLowerCase().split(" "),
}));
const TAG = /^(status|old|new|topic|toolchain|group|cause|verdict):/;
const MAX_UNFOLDED = 3;

function holds(item, word) {
  if (TAG.test(word)) return item.tags.includes(word);
  item.text ??= item.element.textContent.toLowerCase();
  return item.text.includes(word);
}

function applyFilter() {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of items) item.element.hidden = !words.every((word) => holds(item, word));
  const shown = items.filter((item) => !item.element.hidden);
  if (words.length && shown.length <= MAX_UNFOLDED) shown.forEach((item) => (item.element.open = true));
  document.getElementById("shown").textContent = `${shown.length} of ${items.length} rows`;
}

function setFilter(text) {
  input.value = text;
  applyFilter();
  history.replaceState(null, "", "#" + new URLSearchParams(text ? { filter: text } : {}));
}

function followAddress() {
  input.value = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
  applyFilter();
  const target = location.hash && document.getElementById(location.hash.slice(1));
  if (target) {
    target.open = true;
    target.scrollIntoView();
  }
}

input.addEventListener("input", () => setFilter(input.value));
window.addEventListener("hashchange", followAddress);
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-filter]");
  if (!button) return;
  setFilter(button.dataset.filter);
  document.getElementById("items").scrollIntoView();
});
followAddress();
