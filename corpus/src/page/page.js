"use strict";

// A cell's number if it has one, else its text; null for a cell that is empty, or that a failure's message covers.
function sortKey(row, column) {
  const cell = row.cells[column];
  if (!cell || cell.colSpan > 1 || cell.textContent === "") return null;
  const number = Number(cell.textContent);
  return Number.isNaN(number) ? cell.textContent : number;
}

function compareKeys(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b));
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...table.tBodies[0].rows].map(row => ({ row, key: sortKey(row, heading.cellIndex) }));
  rows.sort((a, b) => (a.key === null) - (b.key === null) || sign * compareKeys(a.key, b.key));
  for (const { row } of rows) table.tBodies[0].append(row);
}

function reveal(fragment) {
  const target = document.getElementById(fragment.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

document.addEventListener("click", ({ target }) => {
  const [heading, link] = [target.closest("#shaders th"), target.closest("a[href]")];
  if (heading) sortBy(heading);
  if (link) reveal(link.getAttribute("href"));
});
reveal(location.hash);
