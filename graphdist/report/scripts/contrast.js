// The nodes and edges that part two groups, or that go with a numeric label, as `graphdist explain` gives them.

const CONTRAST_KEYS = ["measure", "by", "a", "b"];
const MOST_GROUPS_TO_PICK = 300;

// Returns the reader's choice of a column and two groups, and its explanation (`found`) if the page holds that.
// `pair` has the groups as `explain` calls them, and `names` has them as the page does.
function chosenContrast() {
  const measure = currentMeasure();
  const pickable = (column) => (column.groups ? column.sizes.flatMap((size, code) => (size > 1 ? [code] : [])) : []);
  const columns = columnsOf(measure).filter((column) => {
    const choices = pickable(column).length;
    return column.groups ? choices > 1 && choices <= MOST_GROUPS_TO_PICK : column.tested;
  });
  if (!columns.length) return null;
  const heldFor = ({ key }) => data.contrasts.filter((each) => each.column === key && (each.measure ?? measure.spec) === measure.spec);
  const column = columns.find(({ key }) => key === state.by) ?? columns.find((each) => heldFor(each).length) ?? columns[0];
  const [held, codes] = [heldFor(column), pickable(column)];
  if (!column.groups) return { measure, columns, column, found: held[0] };
  const word = (code) => (column.key === "cluster" ? String(code) : column.groups[code]);
  const [first, second] = held[0]?.groups.map((group) => codes.find((code) => word(code) === group)) ?? codes;
  const named = (name) => codes.find((code) => column.groups[code] === name);
  const a = named(state.a) ?? first;
  const b = [named(state.b), second, first].find((code) => code !== undefined && code !== a);
  const found = held.find(({ groups }) => groups.includes(word(a)) && groups.includes(word(b)));
  return { measure, columns, column, codes, pair: [a, b].map(word), names: [a, b].map((code) => column.groups[code]), found };
}

// Groups that are only numbers need their column's name.
function contrastName({ names, column }) {
  if (!names) return `with ${column.name}`;
  return `between ${names.every(isFinite) ? `${column.name} ` : ""}${names.join(" and ")}`;
}

function showContrast() {
  const chosen = chosenContrast();
  byId("contrast").hidden = !chosen;
  if (!chosen) return;
  const { measure, columns, column, codes, pair, names, found } = chosen;
  const pick = (changes) => choose({ by: column.key, a: names?.[0], b: names?.[1], node: undefined, ...changes });
  const groups = codes?.map((code) => [column.groups[code], `${column.groups[code]} (${count(column.sizes[code])})`]);
  // Picking the other side's group swaps the sides.
  const side = (label, own, other, k) =>
    dropdown(label, groups, names[k], (name) => pick({ [own]: name, [other]: name === names[1 - k] ? names[k] : names[1 - k] }));
  fillControls(
    byId("contrast-controls"),
    dropdown("Column", columns.map(({ key, name }) => [key, name]), column.key, (by) => pick({ by, a: undefined, b: undefined })),
    pair ? [side("Group", "a", "b", 0), side("against", "b", "a", 1)] : [],
  );
  const words = pair?.map((group) => `${column.word}:${group}`);
  const nodes = found?.nodes[measure.spec];
  const missing = !found?.refused && missingParts(measure, found);
  fill(
    byId("contrast-text"),
    element("p", {}, found?.refused ?? sentences(...contrastSentences(chosen, nodes))),
    note(
      !measure.per_node && `${measure.spec} is no sum over nodes, so it names none.`,
      missing && `To keep the run quick, the page leaves out ${missing}.`,
      !found?.refused && (missing ? "This command gives them:" : "This command gives the same, in full:"),
    ),
    !found?.refused && commandLine(command("explain", words ?? [column.word], measureOption())),
    missing && fullReportAdvice(),
    found?.edges?.length && folded("The edges as a table", () => contrastTable(chosen)),
  );
}

function missingParts(measure, found) {
  const edges = !found?.edges ? "the edges" : !found.edges_are_whole && !found.no_p && "the edges' p values";
  return present([measure.per_node && !found?.nodes[measure.spec] && "the nodes", edges]).join(" and ");
}

function fullReportAdvice() {
  return !data.is_full && [note("This one puts all that it can into the page:"), commandLine(command("analyze", [], ["--full-report"]))];
}

function contrastSentences({ measure, column, names, found }, nodes) {
  const fit = fitsOf(measure).find(({ tested }) => tested.column === column.name)?.fit;
  const test = names && fit?.pairs?.find(({ groups }) => names.every((name) => groups.includes(name)));
  const overall = test && `Under ${measure.spec} these two groups have R² = ${number(test.r2, 3)}, p = ${pValue(test.p)}, corrected for all pairs.`;
  if (!found) return [overall];
  const counts = present([nodes && counted(nodes.significant ?? 0, "node"), found.edges_are_whole && counted(found.significant ?? 0, "edge")]);
  const [edges, among, p] = found.component ?? [];
  return [
    overall,
    `The nodes and edges are from ${counted(found.graphs, "graph")}${found.adjusted_for.length ? `, adjusted for ${found.adjusted_for.join(", ")}` : ""}.`,
    found.no_p ? `There is no p: ${found.no_p}.` : counts.length && `At a corrected p ≤ ${SIGNIFICANT}: ${counts.join(" and ")}.`,
    edges && `The largest component has ${counted(edges, "edge")} among ${counted(among, "node")} (network-based statistic, p = ${pValue(p)}).`,
  ];
}

function contrastEdges({ column, pair, names, found }) {
  return found.edges.map(([source, target, first, second, effect, p]) => {
    const [a, b] = pair && pair[0] !== found.groups[0] ? [second, first] : [first, second];
    const weights = () => (pair ? [`${names[0]}: ${number(a)}`, `${names[1]}: ${number(b)}`] : [`slope ${number(a)} by ${column.name}`]);
    const lines = () => [...weights(), `R² ${number(effect, 3)}${isKnown(p) ? `, p = ${pValue(p)}` : ""}`];
    return { source, target, a, b, effect, p, change: a - (b ?? 0), faint: p > SIGNIFICANT, lines };
  });
}

function contrastTable(chosen) {
  const [a, b] = chosen.names?.map((name) => `Mean in ${name}`) ?? ["Slope"];
  const columns = [
    ["Edge", (edge) => isolated(edgeName(edge))],
    [a, (edge) => edge.a, number],
    [b, (edge) => edge.b, number],
    ["R²", (edge) => edge.effect, fixed(3)],
    ["Corrected p", (edge) => edge.p, pValue],
  ];
  return table(columns, contrastEdges(chosen));
}

function contrastNodesChart() {
  const chosen = chosenContrast();
  const nodes = chosen?.found?.nodes[chosen.measure.spec]?.top;
  if (!nodes?.length) return null;
  const { found, measure } = chosen;
  const draw = (plot) => {
    const bars = nodes.map(([node, effect, p]) => {
      const lines = [`R² ${number(effect, 3)}`, isKnown(p) && `p = ${pValue(p)}`];
      return { node, value: effect, faint: p > SIGNIFICANT, lines, choose: () => choose({ node: String(node) }) };
    });
    const legend = [["≤", plot.theme.groups[0]], [">", plot.theme.grey]].map(([sign, color]) => ({ name: `p ${sign} ${SIGNIFICANT}`, color, symbol: 1 }));
    drawNodeBars(plot, bars, "variance explained (R²)", found.no_p ? [] : legend);
    return sentences(`From ${counted(found.graphs, "graph")}.`, !found.no_p && "Each p is corrected for testing every node.");
  };
  return { title: `Nodes that ${chosen.pair ? "differ" : "change"} ${contrastName(chosen)}, under ${measure.spec}`, draw };
}

function contrastEdgesChart() {
  const chosen = chosenContrast();
  if (!chosen?.found?.edges?.length) return null;
  const { names, column, found } = chosen;
  const all = contrastEdges(chosen);
  const own = all.filter(({ source, target }) => [source, target].includes(Number(state.node)));
  const network = {
    edges: own.length ? own : all,
    sides: names?.map((name) => `heavier in ${name}`) ?? [`rises with ${column.name}`, `falls with ${column.name}`],
    notes: [
      `They are ranked by R², from ${counted(found.graphs, "graph")}, and are the same under every measure.`,
      own.length > 0 && `These are the edges of ${nodeName(state.node)} among the top ${count(all.length)}.`,
      !own.length && state.node in data.nodes && `${nodeName(state.node)} has no edge among the top ${count(all.length)}.`,
    ],
  };
  const nodes = nodesOf(all).map((node) => [String(node), nodeName(node)]);
  const atNode = dropdown("At", [["", "all nodes"], ...nodes], state.node, (node) => choose({ node: node || undefined }));
  return networkChart(`Edges that ${names ? "differ" : "change"} ${contrastName(chosen)}`, network, "edges", [atNode]);
}
