"use strict";

// A click on a heading sorts by its column, and a second click reverses it. Gaps stay last.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const isFigure = heading.classList.contains("figure");
  const first = isFigure ? "descending" : "ascending";
  const other = isFigure ? "ascending" : "descending";
  const order = heading.getAttribute("aria-sort") === first ? other : first;
  for (const cell of heading.parentElement.cells) cell.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);

  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.textContent;
    const number = parseFloat(isFigure ? cell.dataset.value : text);
    return { row, text, number };
  });
  const sign = order === "ascending" ? 1 : -1;
  keyed.sort(
    (a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      sign * (a.number - b.number || (isFigure ? 0 : a.text.localeCompare(b.text))),
  );
  for (const { row } of keyed) {
    row.classList.remove("group");
    body.append(row);
  }
}

for (const heading of document.querySelectorAll("table.sortable thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}
