const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const search = document.querySelector("#search");
const trial = document.querySelector("#trial");

const entries = all("[data-find]").map((element) => ({
  element,
  text: `${element.dataset.find} ${element.textContent}`.toLowerCase(),
}));
const groups = all("[data-group]");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { element, text } of entries) element.hidden = !words.every((word) => text.includes(word));
  for (const group of groups) group.hidden = words.length > 0 && !group.querySelector("[data-find]:not([hidden])");
  for (const folded of all("details")) folded.open = words.length > 0;
  const found = entries.filter(({ element }) => !element.hidden).length;
  const summary = found ? `${found} of ${entries.length} rows match.` : "Nothing matches.";
  document.querySelector("#matches").textContent = words.length ? summary : "";
}

function clearSearch() {
  search.value = "";
  filter();
}

function clearTrial() {
  for (const item of all(".read")) item.classList.remove("read");
  for (const button of all("[aria-pressed=true]")) button.setAttribute("aria-pressed", "false");
  trial.hidden = true;
}

function tryPattern(button) {
  const again = button.getAttribute("aria-pressed") === "true";
  clearTrial();
  if (again) return;
  const numbers = button.dataset.rows.split(" ");
  const items = all(".item", button.closest(".index")).filter((item) => numbers.includes(item.dataset.row));
  if (items.some((item) => item.hidden)) clearSearch();
  for (const item of items) item.classList.add("read");
  button.setAttribute("aria-pressed", "true");
  trial.querySelector("code").textContent = button.dataset.condition;
  trial.querySelector("span").textContent = `reads ${items.length} sample item${items.length === 1 ? "" : "s"}`;
  trial.hidden = false;
  items[0]?.scrollIntoView({ block: "center" });
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

search.addEventListener("input", () => {
  filter();
  scrollTo(0, 0);
});
trial.querySelector("button").addEventListener("click", clearTrial);
document.querySelector("#theme").addEventListener("click", switchTheme);
for (const button of all("[data-rows]")) button.addEventListener("click", () => tryPattern(button));
for (const link of all("a[href^='#']")) {
  link.addEventListener("click", () => document.querySelector(link.hash).closest("[hidden]") && clearSearch());
}
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") clearTrial();
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
