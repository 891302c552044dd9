// The search box, and the panel that describes the selected graph.

const MOST_MATCHES = 8;
const FIRST_LABELS = 6;
let opener;

// Selects a graph and moves the keyboard's focus to its panel. Closing the panel returns the focus.
function openGraph(graph) {
  if (!byId("panel").contains(document.activeElement)) opener = document.activeElement;
  choose({ graph: graph.id });
  byId("panel").focus({ preventScroll: true });
}

function closeGraph() {
  const hadFocus = byId("panel").contains(document.activeElement);
  choose({ graph: undefined });
  if (hadFocus) opener?.focus({ preventScroll: true });
}

function goTo(id) {
  byId(id).tabIndex = -1;
  byId(id).focus({ preventScroll: true });
  byId(id).scrollIntoView();
}

function nearestTo({ k }) {
  const { nearest, distances } = currentMeasure();
  const width = nearest.length / graphs.length;
  const places = Array.from({ length: width }, (_, rank) => k * width + rank).filter((place) => nearest[place] >= 0);
  return places.map((place) => ({ other: graphAt(nearest[place]), distance: distances[place] }));
}

function facts(pairs) {
  const known = present(pairs.map((pair) => pair && isKnown(pair[1]) && { pair }));
  return element("dl", {}, known.flatMap(({ pair: [name, value] }) => [element("dt", {}, name), element("dd", {}, value)]));
}

function showGraph() {
  const [graph, measure, panel] = [selectedGraph(), currentMeasure(), byId("panel")];
  panel.hidden = !graph;
  byId("contents").hidden = Boolean(graph);
  if (!graph) return;
  const { k, row } = graph;
  const labels = data.columns.map((column) => [column.name, valueIn(column, graph)]).filter(([, value]) => isKnown(value));
  const cluster = measure.cluster[k] >= 0 && `${measure.cluster[k]}, of ${counted(measure.summary.cluster_sizes[measure.cluster[k]], "graph")}`;
  const twins = data.duplicates.filter(({ rows }) => rows.includes(row)).map(({ rows }) => graphAt(rows[0] + rows[1] - row));
  const step = (text, by) => button(text, () => openGraph(graphs[k + by]), { disabled: !graphs[k + by] });
  fill(
    panel,
    element("div", { className: "bar" }, element("h2", {}, isolated(graph.name)), button("Close", closeGraph)),
    data.alerts && element("div", { className: "tools" }, step("Earlier", -1), step("Later", 1)),
    facts([graph.name !== graph.id && ["id", graph.id], ...labels.slice(0, FIRST_LABELS), ["edges", count(data.graphs.edges[k])]]),
    labels.length > FIRST_LABELS && folded(`${labels.length - FIRST_LABELS} more columns`, () => facts(labels.slice(FIRST_LABELS))),
    data.alerts ? alertFacts(graph, measure) : [],
    element("h3", {}, `Under ${measure.spec}`),
    facts([
      cluster && ["cluster", cluster],
      isKnown(measure.silhouette[k]) && ["silhouette", measure.silhouette[k].toFixed(3)],
      [data.alerts ? "score, alone" : "score", verdictText(measure, graph)],
      measure.changes.includes(row) && ["change point", "yes"],
      ...twins.map((twin) => ["near-duplicate", graphLink(twin)]),
    ]),
    nearestFacts(graph),
    data.alerts ? [] : nodeFacts(graph, measure),
  );
  panel.scrollTop = 0;
}

function verdictText({ score, reasons }, { k, row }) {
  return isKnown(score[k]) ? `${score[k].toFixed(1)}, ${reasons[row] ? `flagged for ${reasons[row]}` : "not flagged"}` : "not scored";
}

function alertFacts(graph, measure) {
  const parts = ["burst", "drop", "structure"].map((name) => isKnown(data.alerts[name][graph.k]) && [name, data.alerts[name][graph.k].toFixed(1)]);
  const description = data.alerts.descriptions[graph.row];
  return present([
    element("h3", {}, "Over all measures"),
    description && element("p", {}, description),
    facts([["score", verdictText(data.alerts, graph)], ...parts]),
    nodeFacts(graph, measure),
  ]);
}

function nearestFacts(graph) {
  const label = data.columns.find(({ main }) => main);
  const item = ({ other, distance }) => {
    const name = element("span", {}, graphLink(other), label && other.id !== undefined && small(valueIn(label, other)));
    return element("li", {}, name, element("span", { className: "number" }, number(distance)));
  };
  const items = nearestTo(graph).map(item);
  if (summary.graphs < 2) return [];
  return [
    element("h4", {}, "Nearest graphs"),
    items.length ? element("ol", { id: "nearest" }, items) : note("The page does not hold them. This command finds them:"),
    !items.length && commandLine(command("nearest", [graph.id], measureOption())),
  ];
}

function nodeFacts(graph, measure) {
  if (summary.graphs < 2) return [];
  const explanation = explanationOf(graph, measure);
  const none = data.alerts || measure.per_node ? "No node stands out." : `${measure.spec} is no sum over nodes.`;
  return present([
    element("h4", {}, "Nodes behind its score"),
    explanation ? (nodeChips(explanation) ?? note(none)) : note("To keep the run quick, the page leaves them out. This command gives them:"),
    data.alerts && explanation?.nodes.length && note(ARROW_NOTE),
    explanation?.edges.length && element("p", {}, button("Show its edges", () => goTo("graph-edges"))),
    commandLine(explainCommand(graph)),
    !explanation && fullReportAdvice(),
  ]);
}

// Finds the graphs whose id, name or groups hold every word. An exact name comes first, then names that match.
function findGraphs(query) {
  const [whole, words] = [query.toLowerCase().trim(), query.toLowerCase().match(/\S+/g) ?? []];
  const grouped = data.columns.filter(({ groups }) => groups);
  const fits = words.map((word) => {
    const columns = grouped.map(({ values, groups }) => [values, groups.map((name) => name.toLowerCase().includes(word))]);
    return columns.filter(([, matches]) => matches.includes(true));
  });
  const ranked = [[], [], []];
  for (const graph of words.length ? graphs : []) {
    const names = [graph.id.toLowerCase(), graph.name.toLowerCase()];
    const named = words.map((word) => names.some((name) => name.includes(word)));
    if (named.every((found, w) => found || fits[w].some(([values, matches]) => matches[values[graph.k]]))) {
      ranked[names.includes(whole) ? 0 : named.every(Boolean) ? 1 : 2].push(graph);
    }
  }
  return ranked.flat();
}

function setUpSearch() {
  const [input, list, status] = ["search", "matches", "match-count"].map(byId);
  let [found, active] = [[], 0];
  const show = (isOpen) => {
    const option = (graph, k) => {
      const made = element("li", { id: `match-${k}`, role: "option", ariaSelected: String(k === active), onclick: () => pick(graph) });
      fill(made, isolated(graph.name), small(present(describe(graph).slice(1)).join(" · ")));
      return made;
    };
    const unlisted = graphs.length < summary.graphs && `The page lists ${count(graphs.length)} of the ${count(summary.graphs)} graphs.`;
    list.parentElement.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
    input.setAttribute("aria-activedescendant", isOpen && found.length ? `match-${active}` : "");
    fill(list, found.slice(0, MOST_MATCHES).map(option));
    fill(
      status,
      note(`${counted(found.length, "graph")} found.`, unlisted),
      unlisted && !found.length && commandLine(explainCommand({ id: input.value.trim() })),
    );
  };
  const pick = (graph) => {
    openGraph(graph);
    input.value = "";
    show(false);
  };
  input.oninput = input.onfocus = () => {
    [found, active] = [findGraphs(input.value), 0];
    show(Boolean(input.value.trim()));
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!found.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) return pick(found[active]);
    active = clamp(active + step, 0, Math.min(found.length, MOST_MATCHES) - 1);
    show(true);
  };
  // The box keeps the focus while a match is clicked, or the list would close first.
  list.parentElement.onmousedown = (event) => event.preventDefault();
  input.parentElement.addEventListener("focusout", (event) => input.parentElement.contains(event.relatedTarget) || show(false));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") return list.parentElement.hidden ? closeGraph() : show(false);
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}
