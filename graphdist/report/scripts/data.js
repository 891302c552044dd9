// Unpacks the page's data. A graph is known by its row in the run; `graph.k` is its place in the page's arrays.

const data = JSON.parse(document.getElementById("data").textContent);
const { summary } = data;
const SIGNIFICANT = data.significant;

function unpack(text, Type = Float64Array) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = letters.charCodeAt(k);
  return new Type(bytes.buffer);
}

function unpackFields(holder) {
  for (const [name, value] of Object.entries(holder)) {
    if (value?.floats != null) holder[name] = unpack(value.floats);
    if (value?.integers != null) holder[name] = unpack(value.integers, Int32Array);
  }
}

[data.graphs, data.alerts ?? {}, ...data.columns, ...data.measures].forEach(unpackFields);

const times = data.graphs.time;
const isDated = !times || times[0] < 0 || times[0] >= 31 * DAY;
const isDaily = times?.every((time) => time % DAY === 0);

function timeName(time) {
  const [date, clock] = timeParts(time, isDated);
  return isDaily ? date : !isDated && times.at(-1) < DAY ? clock : `${date} ${clock}`;
}

const graphs = data.graphs.ids.map((id, k) => ({
  k,
  id,
  row: data.graphs.rows[k],
  name: data.graphs.names?.[k] ?? (isDated ? id : timeName(times[k])),
}));
const graphsByRow = new Map(graphs.map((graph) => [graph.row, graph]));
const graphsById = new Map(graphs.map((graph) => [graph.id, graph]));

// The ids of a log that counts from zero are dates in 1970, which would only puzzle a reader.
const withTimeNames = (text) => (isDated ? text : text.replace(/1970-01-\d\d(T[\d:.]+Z)?/g, (id) => timeName(Date.parse(id))));

// A neighbour that the page does not list has only a name.
const graphAt = (row) => graphsByRow.get(row) ?? { name: withTimeNames(data.graphs.others[row]) };
const nodeName = (node) => data.nodes[node];
const clusterName = (cluster) => `cluster ${cluster}`;
const currentMeasure = () => data.measures.find(({ spec }) => spec === state.measure) ?? data.measures[0];

// Clusters, time and scores can colour the map as label columns do. A column with `groups` holds their codes.
function columnsOf(measure) {
  const sizes = measure.summary.cluster_sizes;
  const own = [
    sizes.length && { key: "cluster", name: "cluster", word: "cluster", values: measure.cluster, groups: sizes.map((_, k) => clusterName(k)), sizes },
    summary.sequence && { key: "time", name: "time", values: times ?? data.graphs.rows, format: times && timeName },
    { key: "score", name: "anomaly score", values: data.alerts?.score ?? measure.score },
    { key: "edges", name: "number of edges", values: data.graphs.edges },
  ];
  return [...data.columns, ...own.filter((column) => column && column.values.some(isKnown))];
}

function valueIn(column, graph) {
  const value = column.values[graph.k];
  if (column.groups) return column.groups[value];
  return isKnown(value) ? (column.format ?? ((each) => number(each, 6)))(value) : undefined;
}

// A sequence has one verdict over all measures. Any other collection has one under each measure.
const verdictsOf = (measure) => data.alerts ?? measure;
const explanationOf = (graph, measure) => verdictsOf(measure).explanations[graph.row];

function flaggedGraphs(measure) {
  const { reasons, score } = verdictsOf(measure);
  return graphs.filter((graph) => reasons[graph.row]).sort((a, b) => score[b.k] - score[a.k]);
}

function describe(graph, column = data.columns[0]) {
  const cluster = currentMeasure().cluster[graph.k];
  const value = column && column.key !== "cluster" && valueIn(column, graph);
  return [graph.name, value && `${column.name}: ${value}`, cluster >= 0 && clusterName(cluster)];
}

const sampleNote = (shown, all = summary.graphs) => shown < all && `${count(shown)} of the ${count(all)} graphs are shown.`;

function command(verb, names, options = []) {
  const words = names.some((name) => name.startsWith("-")) ? [...options, "--", ...names] : [...names, ...options];
  return ["graphdist", verb, data.folder, ...words].map(quoted).join(" ");
}

const measureOption = () => ["--measure", currentMeasure().spec];
const explainCommand = (graph) => command("explain", [graph.id], data.alerts ? [] : measureOption());
