// Each chart turns a measure's numbers into { traces, layout, caption }, or null if it has nothing to show.

const data = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's colours, which stay apart in all common colour blindness. Symbols tell groups apart as well.
const COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#c9bd2a"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x"];
const GREY = "#98a2b0";
const ALARM = "#d55e00";
const LEGEND = { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" };
const MOST_IN_LEGEND = 12;

const colorOf = (group) => (group < 0 ? GREY : COLORS[group % COLORS.length]);
const symbolOf = (group) => (group < 0 ? "circle-open" : SYMBOLS[group % SYMBOLS.length]);
const count = (value) => value.toLocaleString("en");
const places = (list) => [...list.keys()];

// Plotly reads tags and entities in every string, so users' text is escaped on its way in.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const nameOf = (row) => data.graphs[row][0];
const labelOf = (row) => data.graphs[row][1];
const labelName = (label) => (label < 0 ? "no label" : data.labels[label]);
const clusterName = (cluster) => `cluster ${cluster}`;

function describe(row, cluster) {
  const lines = [`<b>${plain(nameOf(row))}</b>`];
  if (labelOf(row) >= 0) lines.push(plain(labelName(labelOf(row))));
  if (cluster >= 0) lines.push(clusterName(cluster));
  return lines.join("<br>");
}

function sampleNote(shown, all = data.analyzed) {
  return shown < all ? ` ${count(shown)} of the ${count(all)} graphs are shown.` : "";
}

// The places of each group, in the order of the groups' numbers.
function placesByGroup(groups) {
  const found = new Map();
  groups.forEach((group, place) => (found.get(group) ?? found.set(group, []).get(group)).push(place));
  return [...found].sort(([a], [b]) => a - b);
}

// An axis has little room: windows go by their times, less the year, and long ids lose the words that all share.
function tickNames(rows) {
  const times = rows.map((row) => data.graphs[row][2]);
  if (times[0]) {
    const daily = times.every((time) => time.slice(11, 16) === "00:00");
    return times.map((time) => (daily ? time.slice(0, 10) : time.slice(5, 16)));
  }
  const words = rows.map((row) => nameOf(row).split(/(?=[_/ .])/));
  const shared = (end) => words.every((each) => each.length > 1 && each.at(end) === words[0].at(end));
  const long = () => words.some((each) => each.join("").length > 14);
  while (long() && shared(-1)) for (const each of words) each.pop();
  while (long() && shared(0)) for (const each of words) each.shift();
  return words.map((each) => plain(shorten(each.join(""), 18)));
}

function mapChart({ map }, by) {
  if (!map || map.rows.length < 2) return null;
  const size = Math.max(3.5, Math.min(11, 110 / Math.sqrt(map.rows.length)));
  const points = (chosen, marker, more) => ({
    mode: "markers",
    x: chosen.map((place) => map.x[place]),
    y: chosen.map((place) => map.y[place]),
    text: chosen.map((place) => describe(map.rows[place], map.cluster[place])),
    hoverinfo: "text",
    showlegend: false,
    marker: { size, opacity: size < 6 ? 0.65 : 0.9, ...marker },
    ...more,
  });
  const groups = by === "label" ? map.rows.map(labelOf) : map.cluster;
  const grouped = placesByGroup(groups);
  const traces = [];
  let caption = "Near points are similar graphs (classical multidimensional scaling).";
  if (map.shares[0] + map.shares[1] < 0.2) caption += " Two axes hold little of the variance here: see the heat map.";
  if (by === "time") {
    const ends = [map.rows[0], map.rows.at(-1)];
    const colorbar = { thickness: 10, outlinewidth: 0, tickvals: ends, ticktext: ["first", "last"] };
    traces.push(points(places(map.rows), { color: map.rows, colorscale: "Viridis", colorbar }));
  } else if (grouped.length <= MOST_IN_LEGEND) {
    for (const [group, chosen] of grouped) {
      const name = plain(shorten(by === "label" ? labelName(group) : clusterName(group), 30));
      traces.push(points(chosen, { color: colorOf(group), symbol: symbolOf(group) }, { name, showlegend: true }));
    }
  } else {
    const joined = grouped.filter(([group, chosen]) => group >= 0 && chosen.length > 1 && chosen.length <= 4);
    const along = (axis) => joined.flatMap(([, chosen]) => [...chosen.map((place) => axis[place]), null]);
    const line = { color: GREY, width: 1 };
    traces.push({ mode: "lines", x: along(map.x), y: along(map.y), line, hoverinfo: "skip", showlegend: false });
    traces.push(points(places(map.rows), { color: groups.map(colorOf), symbol: groups.map(symbolOf) }));
    if (joined.length) caption += ` Lines join the graphs of one ${by}.`;
  }
  if (map.flagged.length) {
    const ring = { symbol: "circle-open", size: size + 9, color: ALARM, opacity: 1, line: { width: 1.5 } };
    traces.push(points(map.flagged, ring, { name: "flagged", showlegend: true, hoverinfo: "skip" }));
  }
  const axis = (k) => ({ title: { text: `MDS ${k + 1} (${Math.round(100 * map.shares[k])}% of the variance)` } });
  const layout = {
    height: 470,
    showlegend: traces.some((trace) => trace.showlegend),
    legend: { ...LEGEND, itemsizing: "constant" },
    xaxis: axis(0),
    yaxis: { ...axis(1), scaleanchor: "x" },
  };
  return { traces, layout, caption: caption + sampleNote(map.rows.length) };
}

function heatChart({ heat }, by) {
  if (!heat || heat.rows.length < 2) return null;
  const triangle = new Float32Array(Uint8Array.from(atob(heat.triangle), (char) => char.charCodeAt(0)).buffer);
  const between = (a, b) => (a < b ? between(b, a) : a === b ? 0 : heat.unit * triangle[(a * (a - 1)) / 2 + b]);
  const groups = { cluster: heat.cluster, label: heat.rows.map(labelOf) }[by];
  const order = groups ? [...heat.by_cluster].sort((a, b) => groups[a] - groups[b]) : places(heat.rows);
  const names = order.map((place) => plain(nameOf(heat.rows[place])));
  const sorted = triangle.slice().sort();
  const cells = {
    type: "heatmap",
    text: names.map((one) => names.map((other) => `${one}<br>${other}`)),
    z: order.map((a) => order.map((b) => between(a, b))),
    zmin: heat.unit * sorted[0],
    zmax: heat.unit * (sorted[Math.ceil(0.99 * (sorted.length - 1))] || 1),
    colorscale: "Viridis",
    reversescale: true,
    colorbar: { thickness: 10, outlinewidth: 0, title: { text: "distance", side: "right" } },
    hovertemplate: "%{text}<br><b>%{z:.4~g}</b><extra></extra>",
  };
  const blocks = groups ? placesByGroup(order.map((place) => groups[place])) : [];
  const outlined = blocks.length <= 2 * MOST_IN_LEGEND ? blocks : [];
  const step = Math.ceil(order.length / 10);
  const spaced = places(order).filter((place) => place % step === 0);
  const named = outlined.filter(([, block]) => block.length > order.length / 30);
  const ticks = groups
    ? {
        tickvals: named.map(([, block]) => (block[0] + block.at(-1)) / 2),
        ticktext: named.map(([group]) => plain(shorten(by === "label" ? labelName(group) : clusterName(group), 18))),
      }
    : { tickvals: spaced, ticktext: tickNames(spaced.map((place) => heat.rows[place])) };
  const shapes = outlined.map(([, block]) => {
    const [from, to] = [block[0] - 0.5, block.at(-1) + 0.5];
    return { type: "rect", x0: from, x1: to, y0: from, y1: to, line: { color: "#1c2430", width: 1 } };
  });
  const axis = { showgrid: false, showline: false, ticks: "", constrain: "domain", ...ticks };
  const xaxis = { ...axis, showticklabels: !groups || named.length <= 6 };
  const layout = { height: 470, shapes, xaxis, yaxis: { ...axis, autorange: "reversed", scaleanchor: "x" } };
  const caption = "Each cell is a pair of graphs; light is near and dark is far.";
  return { traces: [cells], layout, caption: caption + sampleNote(order.length) };
}

function treeChart({ tree }) {
  if (!tree) return null;
  const traces = placesByGroup(tree.links.map((link) => link.cluster)).map(([cluster, chosen]) => ({
    mode: "lines",
    x: chosen.flatMap((place) => [...tree.links[place].x, null]),
    y: chosen.flatMap((place) => [...tree.links[place].y, null]),
    line: { color: colorOf(cluster), width: 1.5 },
    hoverinfo: "skip",
  }));
  const others = (place) => (tree.sizes[place] > 1 ? `<br>and ${count(tree.sizes[place] - 1)} more` : "");
  traces.push({
    mode: "markers",
    x: places(tree.rows),
    y: tree.rows.map(() => 0),
    marker: { size: 6, color: tree.cluster.map(colorOf), symbol: tree.cluster.map(symbolOf) },
    text: tree.rows.map((row, place) => describe(row, tree.cluster[place]) + others(place)),
    hoverinfo: "text",
  });
  const whole = tree.sizes.every((size) => size === 1);
  const ticktext = whole ? tickNames(tree.rows) : tree.sizes.map((size) => (size > 1 ? count(size) : ""));
  const xaxis = { tickvals: places(tree.rows), ticktext, tickangle: -90, tickfont: { size: 9 }, ticks: "" };
  const layout = {
    height: 380,
    showlegend: false,
    xaxis: { ...xaxis, showgrid: false, showline: false, range: [-1, tree.rows.length] },
    yaxis: { title: { text: `${data.clustering === "ward" ? "Ward" : "average"} linkage` } },
  };
  const leaves = whole ? "" : " A leaf with a number stands for that many graphs.";
  return { traces, layout, caption: `Graphs that join low are alike; colours are clusters.${leaves}` };
}

function silhouetteChart({ silhouette, summary }) {
  if (!silhouette) return null;
  const { rows, value, cluster } = silhouette;
  const blocks = placesByGroup(cluster).filter(([, block]) => block.length > rows.length / 30);
  const bars = {
    type: "bar",
    orientation: "h",
    x: value,
    y: places(rows),
    marker: { color: cluster.map(colorOf), line: { color: cluster.map(colorOf), width: rows.length > 80 ? 0.6 : 0 } },
    hovertext: rows.map((row, place) => `${describe(row, cluster[place])}<br>${value[place]}`),
    hoverinfo: "text",
  };
  const layout = {
    height: 380,
    bargap: rows.length > 80 ? 0 : 0.15,
    shapes: [verticalLine(summary.silhouette)],
    xaxis: { title: { text: "silhouette" }, zeroline: true },
    yaxis: {
      autorange: "reversed",
      showgrid: false,
      ticks: "",
      tickvals: blocks.map(([, block]) => (block[0] + block.at(-1)) / 2),
      ticktext: blocks.map(([group]) => clusterName(group)),
    },
  };
  const caption = "A bar for each graph: below 0, it is nearer to another cluster. The dashed line is the mean.";
  return { traces: [bars], layout, caption: caption + sampleNote(rows.length) };
}

function verticalLine(x) {
  return { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: "#333", width: 1, dash: "dash" } };
}

function timelineChart({ timeline }) {
  if (!timeline) return null;
  const { rows, reason } = timeline;
  const x = rows.map((row) => data.graphs[row][2] ?? row);
  const series = (values, chosen, title, more) => ({
    x: chosen.map((place) => x[place]),
    y: chosen.map((place) => values[place]),
    text: chosen.map((place) => `${describe(rows[place])}<br>${title} ${values[place]}`),
    hoverinfo: "text",
    ...more,
  });
  const line = { mode: rows.length > 300 ? "lines" : "lines+markers", marker: { size: 3.5 }, showlegend: false };
  const traces = [
    series(timeline.score, places(rows), "score", { ...line, line: { color: COLORS[0], width: 1.3 } }),
    series(timeline.volume, places(rows), "volume", { ...line, line: { color: GREY }, fill: "tozeroy", yaxis: "y2" }),
  ];
  for (const [why, symbol, color] of [["structure", "diamond", ALARM], ["volume", "square", COLORS[1]]]) {
    const chosen = places(rows).filter((place) => reason[place] === why);
    const marks = { mode: "markers", name: `anomaly of ${why}`, marker: { size: 10, symbol, color }, showlegend: true };
    if (chosen.length) traces.push(series(timeline.score, chosen, `${why}, score`, marks));
  }
  const shapes = timeline.changes.map((place, k) => ({ ...verticalLine(x[place]), name: "change point", showlegend: !k }));
  const level = { y0: data.threshold, y1: data.threshold, line: { color: ALARM, width: 1, dash: "dot" } };
  shapes.push({ type: "line", xref: "paper", x0: 0, x1: 1, name: "threshold", showlegend: true, ...level });
  const timed = typeof x[0] === "string";
  const layout = {
    height: 400,
    shapes,
    showlegend: true,
    xaxis: { anchor: "y2", type: timed ? "date" : "linear", title: { text: timed ? "" : "position in the sequence" } },
    yaxis: { domain: [0.38, 1], title: { text: "anomaly score" } },
    yaxis2: { domain: [0, 0.3], title: { text: "volume" }, rangemode: "tozero" },
  };
  const caption =
    "A graph is scored from the graphs before it only, so the first few have no score. Change points are found in " +
    `hindsight. Volume is the total absolute weight.${timed ? ` Time zone: ${data.timezone}.` : ""}`;
  return { traces, layout, caption: caption + sampleNote(rows.length, data.compared) };
}

function contrastChart({ contrast, spec }) {
  if (!contrast) return null;
  const { sides, graphs } = contrast;
  const nodes = contrast.nodes.map(([name, effect, p]) => ({ name, effect, p }));
  const traces = [[true, "p ≤ 0.05", COLORS[0]], [false, "p > 0.05", GREY]].map(([clear, name, color]) => {
    const chosen = places(nodes).filter((place) => nodes[place].p <= 0.05 === clear);
    return {
      type: "bar",
      orientation: "h",
      name,
      width: 0.75,
      marker: { color },
      x: chosen.map((place) => nodes[place].effect),
      y: chosen,
      hovertext: chosen.map((place) => `<b>${plain(nodes[place].name)}</b><br>p = ${nodes[place].p.toPrecision(2)}`),
      hoverinfo: "text",
    };
  });
  const ticktext = nodes.map((node) => plain(shorten(node.name, 40)));
  const layout = {
    height: 90 + 20 * nodes.length,
    showlegend: true,
    barmode: "overlay",
    xaxis: { title: { text: "share of variance between the groups (R²)" } },
    yaxis: { autorange: "reversed", showgrid: false, ticks: "", tickvals: places(nodes), ticktext, title: { text: "node" } },
  };
  const caution = contrast.clusters ? " These clusters come from the same distances, so the p are too small." : "";
  const caption =
    `From ${graphs[0]} and ${graphs[1]} graphs; p is corrected for testing every node.${caution} ` +
    `For any two groups: graphdist explain DIR A B --measure ${spec}`;
  return { traces, layout, caption, title: `Nodes that differ most between ${sides[0]} and ${sides[1]}` };
}

function curveChart(current) {
  const traces = data.measures.flatMap(({ spec, summary }, k) => {
    const counts = Object.keys(summary.silhouette_by_k).map(Number);
    if (!counts.length) return [];
    return {
      mode: "lines+markers",
      name: plain(shorten(spec, 30)),
      x: counts,
      y: Object.values(summary.silhouette_by_k),
      opacity: spec === current.spec ? 1 : 0.45,
      line: { color: colorOf(k), width: spec === current.spec ? 2.5 : 1.2 },
      marker: { symbol: symbolOf(k), size: counts.map((clusters) => (clusters === summary.clusters ? 13 : 5)) },
      hovertemplate: "%{x} clusters: %{y:.3f}",
    };
  });
  if (!traces.length) return null;
  const few = traces.every((trace) => trace.x.at(-1) <= 20);
  const layout = {
    height: 340,
    showlegend: true,
    xaxis: { title: { text: "clusters" }, dtick: few ? 1 : undefined },
    yaxis: { title: { text: "mean silhouette" } },
  };
  const caption =
    "The large mark is the number in use. The highest point tends to merge close groups: look for a later peak, " +
    "and set it with graphdist analyze DIR --clusters K.";
  return { traces, layout, caption };
}

function agreementChart() {
  if (!data.agreement.some((pair) => pair.rank_correlation !== null)) return null;
  const specs = data.measures.map(({ spec }) => spec);
  const z = specs.map(() => specs.map(() => null));
  for (const pair of data.agreement) {
    const [a, b] = pair.measures.map((spec) => specs.indexOf(spec)).sort((one, other) => one - other);
    z[b][a] = pair.rank_correlation;
    z[a][b] = pair.adjusted_rand_index;
  }
  const names = specs.map(plain);
  const cells = { type: "heatmap", x: names, y: names, z, zmin: 0, zmax: 1, xgap: 2, ygap: 2, showscale: false };
  const look = { colorscale: [[0, "#f0f4f8"], [1, COLORS[0]]], hoverongaps: false };
  const text = z.map((row, a) => row.map((_, b) => (a > b ? "distances" : a < b ? "clusters" : "")));
  const texttemplate = specs.length > 5 ? "%{z:.2f}" : "%{text}<br><b>%{z:.2f}</b>";
  const texts = { text, texttemplate, hovertemplate: "%{y} and %{x}, %{text}: %{z:.3f}<extra></extra>" };
  const axis = { type: "category", showgrid: false, showline: false, ticks: "" };
  const layout = { height: Math.max(340, 26 * specs.length), xaxis: axis, yaxis: { ...axis, autorange: "reversed" } };
  const caption =
    "Below the diagonal, the rank correlation of the distances; above it, the adjusted Rand index of the clusters.";
  return { traces: [{ ...cells, ...look, ...texts }], layout, caption };
}
