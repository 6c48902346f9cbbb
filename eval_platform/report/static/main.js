function markCurrentSection() {
  const links = all("nav a");
  const update = () => {
    const passed = links.filter((link) => document.querySelector(link.hash).getBoundingClientRect().top < innerHeight / 3);
    const current = passed.at(-1) ?? links[0];
    links.forEach((link) => (link.ariaCurrent = link === current ? "location" : null));
    // On a phone the links scroll sideways.
    current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 3;
  };
  addEventListener("scroll", update, { passive: true });
  update();
}

document.documentElement.classList.add("scripted");
setUpSwitches();
setUpTables();
// Labels are placed by their width, which is known once the font is.
document.fonts.load("12px Inter").finally(setUpCharts);
setUpItems();
setUpTooltip();
markCurrentSection();
addEventListener("beforeprint", () => {
  all("details").forEach((details) => (details.open = true));
  drawCharts();
  fitTablesToPaper();
});
