// A click on a heading sorts by its column, and a second click reverses it. Gaps stay last.
// The address lists each sorted table as NAME:COLUMN:ORDER.
const sortables = [...document.querySelectorAll("table.sortable")].map((table) => (
  { table, name: encodeURIComponent(table.dataset.file.replace("tables/", "")), rows: [...table.tBodies[0].rows], sorting: undefined }
));

function sorted(rows, heading, order) {
  const isFigure = heading.classList.contains("figure");
  const keyed = rows.map((row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.textContent;
    return { row, text, number: parseFloat(isFigure ? cell.dataset.value : text) };
  });
  const sign = order === "ascending" ? 1 : -1;
  keyed.sort(
    (a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      sign * (a.number - b.number || (isFigure ? 0 : a.text.localeCompare(b.text))),
  );
  return keyed.map(({ row }) => row);
}

views.push(({ settings }) => {
  for (const sortable of sortables) {
    const { table, name, rows } = sortable;
    const sorting = listIn(settings, "sort").find((item) => item.startsWith(`${name}:`));
    if (sorting === sortable.sorting) continue;
    sortable.sorting = sorting;
    const [, column, order] = sorting?.split(":") ?? [];
    const headings = [...table.tHead.rows[0].cells];
    const heading = headings[Number(column)];
    for (const each of headings) each.ariaSort = each === heading ? order : null;
    table.classList.toggle("sorted", Boolean(heading));
    for (const row of heading ? sorted(rows, heading, order) : rows) table.tBodies[0].append(row);
  }
});

for (const { table, name } of sortables) {
  for (const heading of table.tHead.rows[0].cells) {
    const orders = ["ascending", "descending"];
    if (heading.classList.contains("figure")) orders.reverse();
    const onclick = () => {
      const order = orders[heading.ariaSort === orders[0] ? 1 : 0];
      const others = listIn(readAddress().settings, "sort").filter((item) => !item.startsWith(`${name}:`));
      go({ sort: [...others, `${name}:${heading.cellIndex}:${order}`].join(" ") });
    };
    heading.append(element("button", "", [...heading.childNodes], { onclick }));
  }
}
