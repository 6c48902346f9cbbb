// Without scripts every view of a `Switch` shows, one below the other. With them, a control picks one.

const MOST_SEGMENTS = 6;
const MOST_SEGMENT_LETTERS = 80;

function makeSwitch(element, onChoice) {
  const name = element.dataset.name;
  const views = all(":scope > .view", element);
  const labels = views.map((view) => view.firstElementChild.textContent);
  const isShort = labels.length <= MOST_SEGMENTS && labels.join("").length <= MOST_SEGMENT_LETTERS;
  const choices = labels.map((label) => (isShort ? html("button", { type: "button" }, label) : html("option", { value: label }, label)));
  const picker = isShort
    ? html("div", { class: "segments", role: "group", "aria-label": name }, choices)
    : html("select", { "aria-label": name }, choices);

  const show = (label) => {
    const chosen = labels.indexOf(label);
    if (chosen < 0) return;
    views.forEach((view, index) => (view.hidden = index !== chosen));
    if (isShort) choices.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    else picker.selectedIndex = chosen;
  };
  if (isShort) choices.forEach((button, index) => button.addEventListener("click", () => onChoice(name, labels[index], picker)));
  else picker.addEventListener("change", () => onChoice(name, labels[picker.selectedIndex], picker));

  if (views.length > 1) element.prepend(html("div", { class: "control" }, html("span", {}, name), picker));
  show(labels[0]);
  return { name, show };
}

function setUpSwitches() {
  const switches = all(".switch").map((element) =>
    makeSwitch(element, (name, label, picker) => {
      // Sections above may change height, and the control should stay under the pointer.
      const before = picker.getBoundingClientRect().top;
      switches.filter((other) => other.name === name).forEach((other) => other.show(label));
      scrollBy(0, picker.getBoundingClientRect().top - before);
    }),
  );
}
