// Fills in the page and keeps it in step with the chosen measure. Users' text only ever enters as text nodes.

const AXIS = { automargin: true, gridcolor: "#edf0f4", linecolor: GREY, showline: true, zeroline: false, ticks: "outside", tickcolor: GREY };
const LAYOUT = {
  font: { family: "Helvetica Neue, Arial, sans-serif", size: 12, color: "#1c2430" },
  margin: { l: 56, r: 12, t: 16, b: 44 },
  legend: LEGEND,
  hovermode: "closest",
  hoverlabel: { bgcolor: "white", align: "left", namelength: -1 },
  template: { layout: { xaxis: AXIS, yaxis: AXIS } },
};
const CONFIG = { responsive: true, displayModeBar: false };

const byId = (id) => document.getElementById(id);
const fixed = (digits) => (value) => value.toFixed(digits);
const percent = (value) => `${(100 * value).toFixed(value < 0.095 ? 1 : 0)}%`;

let current = data.measures.find(({ spec }) => spec === data.best);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Names, each with a figure beside it.
function chips(pairs) {
  const chip = ([name, figure]) => element("span", { className: "chip" }, element("bdi", {}, name), element("small", {}, figure));
  return pairs.length ? element("span", { className: "chips" }, ...pairs.map(chip)) : null;
}

// Buttons of which one is pressed.
function choices(group, names, first, choose) {
  group.role = "group";
  for (const name of names) {
    const button = element("button", { ariaPressed: String(name === first) }, name);
    button.onclick = () => {
      for (const other of group.children) other.ariaPressed = String(other === button);
      choose(name);
    };
    group.append(button);
  }
  return group;
}

// A column is [heading, value of a row, format of a number]. One with no value at all is left out.
function fillTable(table, columns, rows) {
  const used = columns.filter(([, get]) => rows.some((row) => get(row) != null));
  const line = (tag, show) =>
    element("tr", {}, ...used.map((column) => element(tag, { className: column[2] ? "number" : "" }, show(column))));
  const cell = (value, format) => (value == null ? "–" : format ? format(value) : value);
  const body = rows.map((row) => line("td", ([, get, format]) => cell(get(row), format)));
  table.replaceChildren(line("th", ([heading]) => heading), ...body);
}

// Gives a <figure> its buttons. The result lays it out for the current measure, and returns the slow part: drawing.
function setUpFigure(id, chart, ways = []) {
  const [figure, plot, caption] = [byId(id), element("div", { className: "plot" }), element("figcaption")];
  const heading = figure.querySelector("h3");
  let way = ways[0];
  const layOut = () => {
    const drawn = chart(current, way);
    figure.hidden = !drawn;
    if (!drawn) return () => {};
    heading.textContent = drawn.title ?? heading.textContent;
    caption.textContent = drawn.caption;
    plot.style.height = `${drawn.layout.height}px`;
    return () => Plotly.react(plot, drawn.traces, { ...structuredClone(LAYOUT), ...drawn.layout }, CONFIG);
  };
  const save = (format) => {
    const filename = `${id}-${current.spec.replace(/\W+/g, "-")}`;
    const size = { width: plot.clientWidth, height: plot.clientHeight, scale: format === "png" ? 4 : 1 };
    Plotly.downloadImage(plot, { format, filename, ...size });
  };
  const saving = ["svg", "png"].map((format) =>
    element("button", { title: "Save this figure", onclick: () => save(format) }, format.toUpperCase()),
  );
  const choose = (name) => {
    way = name.replace("by ", "");
    layOut()();
  };
  const wayButtons = choices(element("div"), ways.length > 1 ? ways.map((name) => `by ${name}`) : [], `by ${way}`, choose);
  const bar = element("div", { className: "bar" }, heading, wayButtons, element("div", { role: "group" }, ...saving));
  figure.append(bar, plot, caption);
  return layOut;
}

function showMeasures() {
  const ranked = data.measures
    .map(({ spec, summary }) => ({ ...summary, spec }))
    .sort((a, b) => (b.discriminability ?? 0) - (a.discriminability ?? 0));
  const tested = ranked.flatMap(({ spec, tests }) =>
    Object.entries(tests ?? {}).map(([name, fit]) => ({ ...fit, spec: `${spec}, by ${name}` })),
  );
  const columns = [
    ["Measure", (row) => row.spec],
    ["Discriminability", (row) => row.discriminability, fixed(3)],
    ["1-NN accuracy", (row) => row.nearest_neighbor_accuracy, fixed(3)],
    ["Label silhouette", (row) => row.label_silhouette, fixed(3)],
    ["ARI", (row) => row.adjusted_rand_index, fixed(3)],
    ["R²", (row) => row.permanova?.r2, fixed(3)],
    ["p", (row) => row.permanova?.p, (p) => String(Number(p.toPrecision(2)))],
    ["Clusters", (row) => row.clusters, count],
    ["Silhouette", (row) => row.silhouette, fixed(3)],
    ["Clear clusters", (row) => row.has_clusters, (clear) => (clear ? "yes" : "no")],
    ["Follows size", (row) => row.size_correlation, fixed(2)],
    ["Flagged", (row) => (row.scored_graphs ? row.anomalies : null), count],
    ["Change points", (row) => row.changes, count],
  ];
  fillTable(byId("measures"), columns, [...ranked, ...tested]);
  byId("measures-note").textContent =
    (ranked[0].discriminability == null
      ? ""
      : "Ranked by discriminability: the chance that a graph is nearer to one with its label than to one without. " +
        "ARI sets the clusters against the labels; R² and p are PERMANOVA's. ") +
    (ranked[0].size_correlation == null
      ? ""
      : "“Follows size” is the rank correlation of the distances with the graphs' sizes.");
}

function showClusters() {
  const { clusters, summary } = current;
  const swatch = (k) => element("span", { className: "swatch", style: `background: ${colorOf(k)}` });
  const makeUp = (labels) => chips(labels.map(([name, graphs]) => [name, count(graphs)]));
  const columns = [
    ["Cluster", (row) => element("span", {}, swatch(row.cluster), String(row.cluster))],
    ["Graphs", (row) => row.size, count],
    ["Silhouette", (row) => row.silhouette, fixed(3)],
    ["Representative", (row) => row.representative],
    ["Commonest labels", (row) => makeUp(row.labels)],
  ];
  byId("clusters").hidden = !clusters.length;
  fillTable(byId("clusters").querySelector("table"), columns, clusters);
  byId("clusters").querySelector(".note").textContent =
    "The representative is the graph closest to the rest of its cluster." +
    (clusters.length < summary.clusters ? ` These are the ${clusters.length} largest; clusters/ has all.` : "") +
    (summary.has_clusters === false ? " These clusters are no tighter than the pieces of one cloud would be." : "");
}

function showFlags() {
  const { flags, summary, spec } = current;
  const kind = data.sequence ? "Anomalies" : "Outliers";
  const card = byId("flags");
  const behind = (nodes) => chips(nodes.map(([name, share]) => [name, percent(share)]));
  const stretch = ({ graphs, first, last }) => (graphs > 1 ? `highest of ${count(graphs)} in a row, ${first} to ${last}` : "");
  const listed = flags.reduce((sum, flag) => sum + (flag.graphs ?? 1), 0);
  const columns = [
    ["Graph", (row) => element("span", {}, row.graph, element("small", {}, stretch(row)))],
    ["Score", (row) => row.score, fixed(1)],
    ["Edges", (row) => row.edges, count],
    ["Reason", (row) => row.reason],
    ["Nodes behind it, with their shares", (row) => behind(row.nodes)],
  ];
  const none = summary.scored_graphs ? "No graph is flagged." : "There are too few graphs to tell.";
  const against = data.sequence ? "the graphs before it" : "its nearest neighbours";
  card.querySelector("h3").textContent = `${kind} under ${spec}`;
  card.querySelector(".scroll").hidden = !flags.length;
  fillTable(card.querySelector("table"), columns, flags);
  card.querySelector(".note").textContent = !flags.length
    ? none
    : `Each graph is set against ${against}. ` +
      (listed < summary.anomalies ? `These are the top ${count(listed)} of ${count(summary.anomalies)}; anomalies/ has all. ` : "") +
      (flags.some((flag) => !flag.nodes.length) ? "Nodes are named only where that is quick. " : "") +
      `For all nodes and edges: graphdist explain DIR GRAPH OTHER --measure ${spec}`;
}

function showRun() {
  const items = (lines) => lines.map((line) => element("li", {}, line));
  document.title = `${data.title}: graphdist report`;
  byId("title").textContent = data.title;
  byId("facts").textContent = data.facts;
  byId("findings").append(...items(data.findings));
  byId("reading").append(...items(data.reading));
  byId("settings").append(chips(data.settings));
  byId("footer").textContent = `Made by graphdist ${data.version}. Drag on a figure to zoom, and double-click to go back.`;
}

const byLabel = data.labels.length ? ["label"] : [];
const byTime = data.sequence ? ["time"] : [];
const figures = [
  setUpFigure("timeline", timelineChart),
  setUpFigure("map", mapChart, [...byLabel, "cluster", ...byTime]),
  setUpFigure("heat", heatChart, [...byTime, "cluster", ...byLabel]),
  setUpFigure("contrast", contrastChart),
  setUpFigure("tree", treeChart),
  setUpFigure("silhouette", silhouetteChart),
  setUpFigure("curve", curveChart),
  setUpFigure("agreement", agreementChart),
];

// A pause after each figure lets the top of the page show, and answer, while the rest is drawn.
async function showMeasure(name) {
  const chosen = (current = data.measures.find(({ spec }) => spec === name));
  document.body.ariaBusy = "true";
  showFlags();
  showClusters();
  for (const draw of figures.map((layOut) => layOut())) {
    draw();
    await new Promise((resume) => setTimeout(resume));
    if (current !== chosen) return;
  }
  document.body.ariaBusy = "false";
}

showRun();
showMeasures();
choices(byId("switch"), data.measures.map(({ spec }) => spec), current.spec, showMeasure);
showMeasure(current.spec);
