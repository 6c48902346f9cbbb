// The item browser. A task holds its items, a pool of distinct answers, and for each system an index into that pool.

const PAGE = 8;
const STATUS_TONES = { success: "good", wrong: "bad" };

const scoreChange = (answer, other) => (answer?.score == null || other?.score == null ? 0 : answer.score - other.score);
const PAIRED_FILTERS = {
  Flipped: (answer, other) => scoreChange(answer, other) !== 0,
  Gained: (answer, other) => scoreChange(answer, other) > 0,
  Lost: (answer, other) => scoreChange(answer, other) < 0,
};

function describeItem(item) {
  return html(
    "div",
    {},
    html("p", { class: "head" }, [item.id, ...item.slices].join(" · ")),
    item.input && html("p", { class: "words", dir: "auto" }, item.input),
    item.reference && html("p", { class: "note" }, "Reference: ", html("b", {}, item.reference)),
  );
}

function describeAnswer(system, answer) {
  const status = answer?.status ?? "not run";
  const badge = html("span", { class: `badge ${STATUS_TONES[status] ?? "warn"}` }, status);
  return html(
    "div",
    {},
    html("p", { class: "head" }, html("span", {}, system), badge),
    answer?.output && html("p", { class: "words", dir: "auto" }, answer.output),
    answer?.note && html("p", { class: "note" }, answer.note),
  );
}

function setOptions(select, entries, wanted) {
  select.replaceChildren(...entries.map(([value, label]) => html("option", { value }, label ?? value)));
  select.value = entries.some(([value]) => value === wanted) ? wanted : entries[0][0];
}

// The filters of a link's table, column and row, the nearer overriding the further.
function filterOf(link) {
  const cell = link.closest("td, th");
  const table = link.closest("table");
  const owners = [table, table?.rows[0].cells[cell.cellIndex], cell?.parentElement, link];
  return Object.assign({}, ...owners.map((owner) => JSON.parse(owner?.dataset.items ?? "{}")));
}

function setUpItems() {
  const data = document.getElementById("items-data");
  if (!data) return;
  const tasks = JSON.parse(data.textContent);
  const fields = Object.fromEntries(all("#items [name]").map((field) => [field.name, field]));
  const [list, count, more, title] = ["list", "count", "more", "title"].map((part) => document.getElementById(`items-${part}`));
  let limit = PAGE;

  const chosen = () => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value]));
  const currentTask = () => tasks.find((task) => task.name === fields.task.value);
  const answersOf = (task, name) => task.systems.find((system) => system.name === name)?.answers.map((index) => task.answers[index]) ?? [];
  const distinct = (values) => [...new Set(values)].sort().map((value) => [value]);

  // Sets the controls as near to what is wanted as the examples allow, and says if that is not all the way.
  function choose(wanted) {
    setOptions(fields.task, tasks.map((task) => [task.name]), wanted.task);
    const task = currentTask();
    const systems = task.systems.map((system) => [system.name]);
    setOptions(fields.system, systems, wanted.system);
    setOptions(fields.versus, [["", "No other system"], ...systems.filter(([name]) => name !== fields.system.value)], wanted.versus);
    setOptions(fields.slice, [["", "All slices"], ...distinct(task.items.flatMap((item) => item.slices))], wanted.slice);
    const paired = fields.versus.value ? Object.keys(PAIRED_FILTERS).map((name) => [name]) : [];
    setOptions(fields.show, [["", "All items"], ...paired, ...distinct(task.answers.flatMap((answer) => answer.kinds))], wanted.show);
    fields.search.value = wanted.search ?? "";
    limit = PAGE;
    return Object.keys(wanted).filter((name) => wanted[name] && fields[name].value !== wanted[name]).map((name) => wanted[name]);
  }

  function draw(absent = []) {
    const task = currentTask();
    const { system, versus, slice, show, search } = chosen();
    const [answers, others] = [answersOf(task, system), answersOf(task, versus)];
    const words = search.trim().toLowerCase();
    const isWanted = PAIRED_FILTERS[show] ?? ((answer) => !show || answer?.kinds.includes(show));
    const matches = task.items
      .map((item, index) => ({ item, answer: answers[index], other: others[index] }))
      .filter(({ item, answer, other }) => (!slice || item.slices.includes(slice)) && isWanted(answer, other))
      .filter(({ item, answer, other }) =>
        [item.id, item.input, item.reference, answer?.output, other?.output].some((text) => text?.toLowerCase().includes(words)),
      );
    list.replaceChildren(
      ...matches.slice(0, limit).map(({ item, answer, other }) =>
        html("li", { class: "item" }, describeItem(item), describeAnswer(system, answer), versus && describeAnswer(versus, other)),
      ),
    );
    const warning = absent.length ? `This file has no examples of ${absent.join(" or ")}, so these are others. ` : "";
    count.textContent = `${warning}${matches.length.toLocaleString("en")} of ${task.items.length.toLocaleString("en")} items match. ${task.note}`;
    more.hidden = matches.length <= limit;
  }

  for (const field of Object.values(fields)) {
    field.addEventListener("input", () => {
      choose(chosen());
      draw();
    });
  }
  more.addEventListener("click", () => {
    limit += 3 * PAGE;
    draw();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('main a[href="#items"]');
    if (!link) return;
    draw(choose(filterOf(link)));
    requestAnimationFrame(() => title.focus({ preventScroll: true }));
  });
  choose({});
  draw();
}
