// A click on a column's title sorts by it, and a second click reverses. Empty cells stay last.
const collator = new Intl.Collator("en", { numeric: true });

function compare(a, b) {
  if (!("number" in a.dataset && "number" in b.dataset)) {
    return collator.compare(a.textContent, b.textContent);
  }
  const [x, y] = [a, b].map((cell) => Number(cell.dataset.number.replace("inf", "Infinity")));
  return (x > y) - (x < y);
}

// A wide table comes in parts, which have the same rows and keep them in the same order.
function sortBy(title, listing) {
  const sign = title.ariaSort === "ascending" ? -1 : 1;
  for (const other of listing.querySelectorAll("th")) other.ariaSort = null;
  title.ariaSort = sign > 0 ? "ascending" : "descending";
  const cells = [...title.closest("table").tBodies[0].rows].map((row) => row.cells[title.cellIndex]);
  const order = [...cells.keys()].sort(
    (a, b) => !cells[a].textContent - !cells[b].textContent || sign * compare(cells[a], cells[b]),
  );
  for (const body of listing.querySelectorAll("tbody")) {
    const rows = [...body.rows];
    body.append(...order.map((place) => rows[place]));
  }
}

// The line that names the filters is printed too, so that a part never passes for the whole.
function filter(listing) {
  const menus = [...listing.querySelectorAll("select")];
  for (const row of listing.querySelectorAll("tbody tr")) {
    const options = row.dataset.options.split(" ");
    row.hidden = menus.some((menu, place) => menu.value && menu.value !== options[place]);
  }
  const rows = [...listing.querySelector("tbody").rows];
  const count = rows.filter((row) => !row.hidden).length;
  const chosen = menus
    .filter((menu) => menu.value)
    .map((menu) => `${menu.previousElementSibling.textContent} = ${menu.selectedOptions[0].text}`);
  listing.querySelector(".shown").textContent = chosen.length
    ? `Showing ${count} of ${rows.length} rows: ${chosen.join(", ")}.`
    : `${rows.length} rows.`;
}

for (const listing of document.querySelectorAll(".listing")) {
  for (const title of listing.querySelectorAll("th")) {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    title.addEventListener("click", () => sortBy(title, listing));
  }
  const form = listing.querySelector("form");
  if (!form) continue;
  form.hidden = false;
  form.addEventListener("change", () => filter(listing));
  form.addEventListener("reset", () => {
    for (const menu of form.querySelectorAll("select")) menu.value = "";
    filter(listing);
  });
}
