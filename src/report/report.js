const nav = document.querySelector("nav");
const search = nav.querySelector("input");
const cards = [...document.querySelectorAll("article")];
const rows = [...document.querySelectorAll("tr:has(td)")];
const boxes = new Map();
for (const result of new Set(cards.map((card) => card.dataset.result))) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
  const count = cards.filter((card) => card.dataset.result === result).length;
  nav.appendChild(document.createElement("label")).append(box, ` ${result} (${count})`);
  boxes.set(result, box);
}
function filter() {
  const wanted = search.value.toLowerCase();
  for (const item of [...cards, ...rows]) {
    item.hidden = boxes.get(item.dataset.result)?.checked === false || !item.textContent.toLowerCase().includes(wanted);
  }
}
nav.addEventListener("input", filter);
// A link can carry a filter: report.html#condition_dropped
search.value = decodeURIComponent(location.hash.slice(1));
filter();
