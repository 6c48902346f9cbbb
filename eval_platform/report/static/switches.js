// Without scripts every view of a `Switch` shows, one below the other. With them, a control picks one.

const MOST_SEGMENTS = 6;
const MOST_SEGMENT_LETTERS = 90;

const labelsOf = (element) => all(":scope > .view", element).map((view) => view.firstElementChild.textContent);

// A switch that opens another's view shares its row of controls.
function barOf(element) {
  const opensAView = element.parentElement.matches(".view") && element.previousElementSibling.matches(".view-name");
  if (opensAView) return barOf(element.parentElement.parentElement);
  if (!element.firstElementChild.matches(".controls")) element.prepend(html("div", { class: "controls" }));
  return element.firstElementChild;
}

function makePicker(name, labels, onChoice) {
  if (labels.length === 1) return { picker: html("b", {}, labels[0]), mark: () => {} };
  if (labels.length > MOST_SEGMENTS || labels.join("").length > MOST_SEGMENT_LETTERS) {
    const picker = html("select", { "aria-label": name }, labels.map((label) => html("option", {}, label)));
    picker.addEventListener("change", () => onChoice(labels[picker.selectedIndex], picker));
    return { picker, mark: (chosen) => (picker.selectedIndex = chosen) };
  }
  const buttons = labels.map((label) => html("button", { type: "button" }, label));
  const picker = html("div", { class: "segments", role: "group", "aria-label": name }, buttons);
  buttons.forEach((button, index) => button.addEventListener("click", () => onChoice(labels[index], picker)));
  return { picker, mark: (chosen) => buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen)) };
}

function setUpSwitches() {
  const switches = all(".switch").map((element) => {
    const [name, labels, views] = [element.dataset.name, labelsOf(element), all(":scope > .view", element)];
    const { picker, mark } = makePicker(name, labels, (label, origin) => choose(name, label, origin));
    const control = html("div", { class: "control" }, html("span", {}, name), picker);
    barOf(element).append(control);
    const show = (label) => {
      const chosen = labels.indexOf(label);
      if (chosen < 0) return;
      views.forEach((view, index) => (view.hidden = index !== chosen));
      mark(chosen);
    };
    show(labels[0]);
    return { element, name, labels, control, show };
  });

  // With one task in all, the headline has named it.
  const isAlone = new Set(switches.filter(({ name }) => name === "On").flatMap(({ labels }) => labels)).size === 1;
  const showControls = () => {
    for (const { element, name, control } of switches) control.hidden = element.closest("[hidden]") || (isAlone && name === "On");
  };
  function choose(name, label, origin) {
    // Sections above may change height, and the control should stay under the pointer.
    const before = origin.getBoundingClientRect().top;
    switches.filter((other) => other.name === name).forEach((other) => other.show(label));
    showControls();
    drawCharts();
    scrollBy(0, origin.getBoundingClientRect().top - before);
  }
  showControls();
}
