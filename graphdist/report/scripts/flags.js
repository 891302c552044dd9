// The alerts of a sequence or the outliers of a collection, and the nodes and edges behind one graph.

const NAMED_NODES = 5;
const ARROW_NOTE = "Each node has its usual weight → its weight here.";

// Until the reader selects a graph, the one with the highest score is explained.
const explainedGraph = () => selectedGraph() ?? flaggedGraphs(currentMeasure())[0];

function nodeChips(explanation, most = NAMED_NODES) {
  const figure = (value, usual) => (data.alerts ? `${number(usual, 3)} → ${number(value, 3)}` : percent(value));
  return explanation && chips(explanation.nodes.slice(0, most).map(([node, ...values]) => chip(nodeName(node), figure(...values))));
}

function showFlags() {
  const measure = currentMeasure();
  const { score, reasons } = verdictsOf(measure);
  const [all, scored] = data.alerts ? [summary.alerts.flagged, summary.alerts.scored] : [measure.summary.anomalies, measure.summary.scored_graphs];
  const flagged = flaggedGraphs(measure);
  if (data.alerts && state.alerts === "latest") flagged.sort((a, b) => b.row - a.row);
  const columns = [
    ["Graph", graphLink],
    ["Score", ({ k }) => score[k], fixed(1)],
    ["Reason", ({ row }) => reasons[row]],
    data.alerts ? ["What happened", ({ row }) => data.alerts.descriptions[row]] : ["Edges", ({ k }) => data.graphs.edges[k], count],
    ["Nodes behind it", (graph) => nodeChips(explanationOf(graph, measure), data.alerts ? 3 : NAMED_NODES)],
  ];
  const kind = data.alerts ? "alert" : "outlier";
  const orders = [["score", "highest score"], ["latest", "latest"]];
  const how = data.alerts
    ? `One verdict over all measures, from the past alone, at a false-alarm rate of ${percent(summary.alerts.false_alarm_rate)}. ${ARROW_NOTE}`
    : "Each graph is set against its nearest neighbours. A node's figure is its share of what sets the graph apart.";
  byId("flags-title").textContent = (scored ? counted(all, kind) : `No search for ${kind}s`) + (data.alerts ? "" : ` under ${measure.spec}`);
  fillControls(byId("flags-controls"), data.alerts && all > 1 && dropdown("First", orders, state.alerts, (alerts) => choose({ alerts })));
  const elsewhere = data.alerts ? [] : data.measures.filter((other) => other !== measure && other.summary.anomalies);
  fill(
    byId("flags-text"),
    flagged.length && table(columns, flagged, 10),
    note(
      scored ? (all || data.alerts) && how : "There are too few graphs to tell.",
      scored && scored < summary.graphs && `${count(scored)} of the ${count(summary.graphs)} graphs could be scored.`,
      flagged.length < all && `The page lists ${count(flagged.length)}; ${data.alerts ? "alerts/" : "anomalies/"} has all.`,
      flagged.some((graph) => !explanationOf(graph, measure)) && "Where no nodes are named, select the graph for the command that does.",
      ...elsewhere.map((other) => `Under ${other.spec} there ${other.summary.anomalies > 1 ? "are" : "is"} ${count(other.summary.anomalies)}.`),
    ),
    summary.alerts?.steps.length && folded("The steps, largest first, in hindsight", stepsTable),
  );
}

function stepsTable() {
  const link = (id) => graphLink(graphsById.get(id) ?? { name: id });
  const columns = [["From", (step) => link(step.previous)], ["To", (step) => link(step.graph)], ["Times the median step", (step) => step.ratio, fixed(2)]];
  return table(columns, summary.alerts.steps);
}

function baselineNote({ baseline }) {
  if (!data.alerts) return `It is set against its ${counted(baseline.length, "nearest graph")}.`;
  const [last, first] = [baseline[0], baseline.at(-1)].map((row) => graphAt(row).name);
  return baseline.length ? `Usual is the mean of ${counted(baseline.length, "earlier graph")}, from ${first} to ${last}.` : "It has no earlier graph to be set against.";
}

function graphNodesChart() {
  const [graph, measure] = [explainedGraph(), currentMeasure()];
  const explanation = graph && explanationOf(graph, measure);
  if (!explanation?.nodes.length) return null;
  const draw = (plot) => {
    const bars = explanation.nodes.map(([node, value, mark]) => {
      return { node, value, mark, lines: data.alerts ? [`weight ${number(value)}`, `usually ${number(mark)}`] : [`share ${percent(value)}`] };
    });
    const legend = [{ name: graph.name, color: plot.theme.groups[0], symbol: 1 }, { name: "usual", color: plot.theme.groups[1], symbol: 2 }];
    drawNodeBars(plot, bars, data.alerts ? "weight on the node's edges" : "share of the difference", data.alerts ? legend : []);
    return baselineNote(explanation);
  };
  return { title: `Nodes behind ${graph.name}${data.alerts ? "" : `, under ${measure.spec}`}`, draw };
}

function graphEdgesChart() {
  const [graph, measure] = [explainedGraph(), currentMeasure()];
  const explanation = graph && explanationOf(graph, measure);
  if (!explanation?.edges.length) return null;
  const edges = explanation.edges.map(([source, target, weight, usual]) => {
    const lines = () => [`weight ${number(weight)}`, `${data.alerts ? "usually" : "in its neighbours"} ${number(usual)}`];
    return { source, target, change: weight - usual, lines };
  });
  const than = data.alerts ? "usual" : "in its neighbours";
  const network = { edges, sides: [`heavier than ${than}`, `lighter than ${than}`], notes: [baselineNote(explanation)] };
  return networkChart(`Edges behind ${graph.name}${data.alerts ? "" : `, under ${measure.spec}`}`, network, "behind");
}
