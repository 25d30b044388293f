const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const search = document.querySelector("#search");
const trial = document.querySelector("#trial-row").content.firstElementChild.cloneNode(true);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const entries = all("[data-find]").map((element) => {
  const partition = element.closest(".partition")?.firstElementChild.textContent ?? "";
  const labels = all("[data-label]", element).map((cell) => cell.dataset.label);
  const index = element.closest(".index")?.querySelector("h2").firstChild.textContent ?? "";
  const text = [element.dataset.find, index, partition, ...labels];
  return { element, of: element.dataset.of?.split(" "), text: `${text.join(" ")} ${element.textContent}` };
});
const groups = all("[data-group]");
const names = all("[data-id]").map((header) => ({ id: header.dataset.id, name: header.querySelector("a").textContent }));

/** A test of rows for one word or quoted phrase. A name that is spelled exactly, or quoted, is no part of a longer one. */
function matcher(term) {
  const word = term.replace(/^"|"$/g, "");
  const isNamed = ({ name }) => name === word || (word !== term && name.toLowerCase() === word.toLowerCase());
  const named = names.filter(isNamed);
  if (!named.length) return ({ text }) => text.toLowerCase().includes(word.toLowerCase());
  const whole = new RegExp(`(?<![\\p{L}\\p{N}_])${named[0].name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\p{N}_])`, "u");
  return ({ of, text }) => (of ? named.some(({ id }) => of.includes(id)) : whole.test(text));
}

function filter() {
  const tests = (search.value.match(/"[^"]+"|\S+/g) ?? []).map(matcher);
  for (const entry of entries) entry.element.hidden = !tests.every((test) => test(entry));
  if (trial.previousElementSibling?.hidden) clearTrial();
  for (const group of groups) group.hidden = tests.length > 0 && !group.querySelector("[data-find]:not([hidden])");
  for (const folded of all("details")) folded.open = tests.length > 0;
  const found = entries.filter(({ element }) => !element.hidden).length;
  const summary = found ? `${found} of ${entries.length} rows match.` : "Nothing matches.";
  document.querySelector("#matches").textContent = tests.length ? summary : "";
}

function clearSearch() {
  search.value = "";
  filter();
}

function clearTrial() {
  for (const item of all(".read")) item.classList.remove("read");
  for (const button of all("[aria-pressed=true]")) button.setAttribute("aria-pressed", "false");
  trial.remove();
}

/** A copy of a sample item that stands by itself, whatever the search hides. */
function resultOf(item, isDropped) {
  const copy = document.createElement("div");
  copy.className = isDropped ? "item dropped" : "item";
  copy.style.cssText = item.style.cssText;
  copy.append(...[...item.children].map((child) => child.cloneNode(true)));
  copy.firstElementChild.prepend(`${item.closest(".partition").firstElementChild.textContent}\n`);
  return copy;
}

function showTrial(button) {
  const [numbers, dropped] = [button.dataset.rows, button.dataset.dropped].map((text) => text?.match(/\d+/g) ?? []);
  const items = numbers.map((number) => button.closest(".index").querySelector(`[data-row="${number}"]`));
  const requests = Number(button.dataset.requests);
  const sent = requests > 1 ? `${requests} requests, one for each shard, read` : "Reads";
  const filtered = dropped.length ? `, and the filter drops ${dropped.length}` : "";
  trial.querySelector(".sent").textContent = button.dataset.condition;
  trial.querySelector("p").textContent = `${sent} ${counted(items.length, "sample item")}${filtered}.`;
  trial.querySelector(".results").replaceChildren(...items.map((item) => resultOf(item, dropped.includes(item.dataset.row))));
  for (const item of items) item.classList.add("read");
  button.setAttribute("aria-pressed", "true");
  button.closest("tr").after(trial);
}

function tryPattern(button) {
  const { top } = button.getBoundingClientRect();
  const again = button.getAttribute("aria-pressed") === "true";
  clearTrial();
  if (!again) showTrial(button);
  // Closing a result further up would move the button from under the pointer.
  scrollBy(0, button.getBoundingClientRect().top - top);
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
