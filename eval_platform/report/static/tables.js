// Folding and filtering of long tables, and arrow keys in heat maps.

// Hiding only a row or two would cost more than it saves.
const FOLD_SLACK = 5;

function makeFoldable(figure) {
  const rows = [...figure.querySelector("tbody").rows];
  const limit = Number(figure.dataset.fold);
  if (rows.length <= limit + FOLD_SLACK) return;
  const button = html("button", { class: "more", type: "button" });
  const search = html("input", { type: "search", placeholder: "Filter rows", "aria-label": "Filter rows" });
  let isOpen = false;
  const update = () => {
    const wanted = search.value.trim().toLowerCase();
    rows.forEach((row, index) => {
      const isShown = wanted ? row.textContent.toLowerCase().includes(wanted) : isOpen || index < limit;
      row.classList.toggle("folded", !isShown);
    });
    button.textContent = isOpen ? `Show the first ${limit}` : `Show all ${rows.length}`;
    button.setAttribute("aria-expanded", isOpen);
  };
  button.addEventListener("click", () => {
    isOpen = !isOpen;
    search.value = "";
    update();
    if (!isOpen) button.scrollIntoView({ block: "nearest" });
  });
  search.addEventListener("input", update);
  figure.querySelector(".scroll").after(html("div", { class: "tools" }, button, search));
  update();
}

function neighbourInTable(link, across, down) {
  const cell = link.closest("td");
  const { rows } = cell.closest("table");
  let [row, column] = [cell.parentElement.rowIndex + down, cell.cellIndex + across];
  for (; rows[row]?.cells[column]; row += down, column += across) {
    const found = rows[row].cells[column].querySelector("a");
    if (found?.offsetParent) return found;
  }
  return undefined;
}

function setUpTables() {
  for (const figure of all("figure.table")) {
    makeFoldable(figure);
    const links = all("td.heat a", figure);
    if (links.length) rove(figure, links, neighbourInTable);
  }
}
