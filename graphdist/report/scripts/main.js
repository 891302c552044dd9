// Fills in the page, and ties each part to the choices that it follows.

function showRun() {
  const items = (lines) => lines.map((line) => element("li", {}, withTimeNames(line)));
  document.title = `${data.title}: graphdist report`;
  byId("title").textContent = data.title;
  byId("facts").textContent = data.facts;
  fill(byId("findings"), items(data.findings));
  byId("methods").hidden = !summary.methods;
  byId("methods").append(element("p", {}, summary.methods));
  fill(byId("reading"), items(data.reading));
  fill(byId("settings"), chips(data.settings.map((setting) => chip(...setting))));
  if (data.alerts) byId("overview").before(byId("odd"));
  byId("footer").textContent = `Made by graphdist ${data.version}.`;
}

function showChoices() {
  const specs = data.measures.map(({ spec }) => [spec, spec]);
  const themes = [["", "auto"], ["light", "light"], ["dark", "dark"]];
  fillControls(byId("measure-choice"), dropdown("Measure", specs, currentMeasure().spec, (measure) => choose({ measure })));
  fillControls(byId("theme-choice"), dropdown("Theme", themes, state.theme, (theme) => choose({ theme: theme || undefined })));
}

function showTheme() {
  document.documentElement.className = currentTheme() === THEMES.dark ? "dark" : "";
  currentTheme().groups.forEach((color, k) => document.documentElement.style.setProperty(`--group-${k}`, color));
  redrawFigures();
}

function showContents() {
  const sections = [...document.querySelectorAll("main section")].filter((section) => section.checkVisibility());
  const link = (section) => button(section.querySelector("h2").textContent, () => goTo(section.id), { className: "link" });
  fill(byId("sections"), sections.map((section) => element("li", {}, link(section))));
}

showRun();
showMeasures();
showDuplicates();
setUpSearch();
watch(["measure", "theme"], showChoices);
watch(["theme"], showTheme);
watch(["measure", "graph"], showGraph);
watch(["measure", "alerts"], showFlags);
watch(["measure"], showTests);
watch(["measure"], showClusters);
watch(CONTRAST_KEYS, showContrast);
new Figure("timeline", ["measure"], timelineChart);
new Figure("map", ["measure", "color", "fit"], mapChart);
new Figure("heat", ["measure", "order"], heatChart);
new Figure("graph-nodes", ["measure", "graph"], graphNodesChart);
new Figure("graph-edges", ["measure", "graph", "behind"], graphEdgesChart);
new Figure("contrast-nodes", CONTRAST_KEYS, contrastNodesChart);
new Figure("contrast-edges", [...CONTRAST_KEYS, "edges", "node"], contrastEdgesChart);
new Figure("tree", ["measure"], treeChart);
new Figure("silhouette", ["measure"], silhouetteChart);
new Figure("curve", ["measure"], curveChart);
new Figure("agreement", [], agreementChart);
watch(["measure"], showContents);
restoreChoices();

addEventListener("hashchange", restoreChoices);
addEventListener("beforeprint", () => redrawFigures(true));
addEventListener("afterprint", () => redrawFigures(false));
prefersDark.onchange = showTheme;
