// The item browser. A task holds its items and a pool of distinct answers; an item holds an index per system.

const PAGE = 6;
const STATUS_TONES = { success: "good", wrong: "bad" };
// As a badge, these would only repeat the status or a flag.
const PLAIN_KINDS = ["wrong answer", "unclassified", "truncated failure"];

const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const scoreChange = (answer, other) => (answer?.score == null || other?.score == null ? 0 : answer.score - other.score);
const PAIRED_FILTERS = {
  Flipped: (answer, other) => scoreChange(answer, other) !== 0,
  Gained: (answer, other) => scoreChange(answer, other) > 0,
  Lost: (answer, other) => scoreChange(answer, other) < 0,
};

// Long text scrolls, so the keyboard has to be able to reach it.
const words = (text) => html("p", { class: "words", dir: "auto", tabindex: text.length > 300 ? 0 : undefined }, text);

function describeItem(item, taskName) {
  return html(
    "div",
    {},
    html("p", { class: "head" }, [taskName, item.id, ...item.slices].filter(Boolean).join(" · ")),
    item.input && words(item.input),
    item.reference && html("p", { class: "note" }, "Reference: ", html("b", { dir: "auto" }, item.reference)),
  );
}

function describeAnswer(system, answer) {
  const [status, ...kinds] = answer?.kinds ?? ["not run"];
  const tags = kinds.filter((kind) => !PLAIN_KINDS.includes(kind)).map((kind) => html("span", { class: "badge" }, kind));
  return html(
    "div",
    {},
    html("p", { class: "head" }, html("span", {}, system), html("span", { class: `badge ${STATUS_TONES[status] ?? "warn"}` }, status)),
    answer?.output && words(answer.output),
    (answer?.note || tags.length) && html("p", { class: "note" }, tags, answer.note),
  );
}

function setOptions(select, entries, wanted) {
  select.replaceChildren(...entries.map(([value, label]) => html("option", { value }, label ?? value)));
  select.value = entries.some(([value]) => value === wanted) ? wanted : entries[0][0];
}

// The filters of a link's table, row and column, each overriding the one before.
function filterOf(link) {
  const cell = link.closest("td, th");
  const table = link.closest("table");
  const owners = [table, table?.rows[0].cells[cell.cellIndex], cell?.parentElement, link];
  const [ofTable, ofColumn, ofRow, own] = owners.map((owner) => JSON.parse(owner?.dataset.items ?? "{}"));
  return { ...ofTable, ...ofRow, ...ofColumn, ...own };
}

// A suite or a task, with its items and the task that each belongs to.
function collectionsOf({ tasks, suites }) {
  const wholeTasks = tasks.map(({ name }) => ({ name, members: [{ task: name }] }));
  return [...suites, ...wholeTasks].map(({ name, members }) => {
    const own = tasks.filter((task) => members.some((member) => member.task === task.name));
    const holds = (task, item) => members.some((member) => member.task === task.name && (!member.slice || item.slices.includes(member.slice)));
    return { name, tasks: own, entries: own.flatMap((task) => task.items.filter((item) => holds(task, item)).map((item) => ({ task, item }))) };
  });
}

function describeSample({ tasks, entries }, nMatches, absent) {
  const figure = (number) => number.toLocaleString("en");
  const total = tasks.reduce((sum, task) => sum + task.total, 0);
  const isSample = tasks.some((task) => task.items.length < task.total);
  return [
    absent.length && `This file has no examples of ${absent.join(" or ")}, so these are others.`,
    `${figure(nMatches)} of ${figure(entries.length)} items match.`,
    isSample && `They are a sample of ${figure(total)} that favours flips and rare outcomes, so do not count from them.`,
    ...new Set(tasks.map((task) => task.note)),
  ].filter(Boolean).join(" ");
}

function setUpItems() {
  const data = document.getElementById("items-data");
  if (!data) return;
  const examples = JSON.parse(data.textContent);
  const collections = collectionsOf(examples);
  const fields = Object.fromEntries(all("#items [name]").map((field) => [field.name, field]));
  const [list, count, more, title, back] = ["list", "count", "more", "title", "back"].map((part) => document.getElementById(`items-${part}`));
  let limit = PAGE;

  const chosen = () => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value]));
  const current = () => collections.find(({ name }) => name === fields.task.value);
  const answerOf = ({ task, item }, system) => task.answers[item.answers[task.systems.indexOf(system)]];
  const options = (values) => [...new Set(values)].map((value) => [value]);

  // Sets the controls as near to what is wanted as the examples allow, and gives back what they lack.
  function choose(wanted) {
    setOptions(fields.task, options(collections.map(({ name }) => name)), wanted.task);
    const { tasks, entries } = current();
    const systems = options(tasks.flatMap((task) => task.systems));
    setOptions(fields.system, systems, wanted.system);
    setOptions(fields.versus, [["", "No other system"], ...systems.filter(([name]) => name !== fields.system.value)], wanted.versus);
    setOptions(fields.slice, [["", "All slices"], ...options(entries.flatMap(({ item }) => item.slices).sort(inNaturalOrder))], wanted.slice);
    const kinds = tasks.flatMap((task) => task.answers.flatMap((answer) => answer?.kinds ?? [])).sort();
    setOptions(fields.show, [["", "All items"], ...options([...(fields.versus.value ? Object.keys(PAIRED_FILTERS) : []), ...kinds])], wanted.show);
    limit = PAGE;
    return Object.keys(wanted).filter((name) => wanted[name] && fields[name].value !== wanted[name]).map((name) => wanted[name]);
  }

  function draw(absent = []) {
    const collection = current();
    const { system, versus, slice, show, search } = chosen();
    const sought = search.trim().toLowerCase();
    const isWanted = PAIRED_FILTERS[show] ?? ((answer) => !show || answer?.kinds.includes(show));
    const matches = collection.entries
      .map((entry) => ({ ...entry, answer: answerOf(entry, system), other: answerOf(entry, versus) }))
      .filter(({ item, answer, other }) => (!slice || item.slices.includes(slice)) && isWanted(answer, other))
      .filter(({ item, answer, other }) =>
        [item.id, item.input, item.reference, answer?.output, other?.output].some((text) => text?.toLowerCase().includes(sought)),
      );
    list.replaceChildren(
      ...matches.slice(0, limit).map(({ task, item, answer, other }) =>
        html(
          "li",
          { class: "item" },
          describeItem(item, collection.tasks.length > 1 && task.name),
          describeAnswer(system, answer),
          versus && describeAnswer(versus, other),
        ),
      ),
    );
    count.textContent = describeSample(collection, matches.length, absent);
    more.hidden = matches.length <= limit;
  }

  for (const field of Object.values(fields)) {
    field.addEventListener("input", () => {
      choose(chosen());
      draw();
    });
  }
  more.addEventListener("click", () => {
    limit += 4 * PAGE;
    draw();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('main a[href="#items"]');
    if (!link) return;
    fields.search.value = "";
    draw(choose(filterOf(link)));
    back.hidden = false;
    back.textContent = `← Back to ${link.closest("section").querySelector("h2").textContent}`;
    back.onclick = () => {
      link.scrollIntoView({ block: "center" });
      link.focus();
    };
    requestAnimationFrame(() => title.focus({ preventScroll: true }));
  });
  choose(examples.opening);
  draw();
}
