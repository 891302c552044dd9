// Pictures of the nodes and edges behind a contrast or a graph.
//
// A network is { edges, sides, notes }. An edge is { source, target, change, faint, lines }: `change` is positive on
// the side that `sides` names first. The edges that matter most come first.

const MOST_LINKS = 40;

const edgeName = ({ source, target }) => `${nodeName(source)} ${summary.directed ? "→" : "–"} ${nodeName(target)}`;
const changeColor = (theme, change) => theme.groups[change > 0 ? 5 : 0];
const nodesOf = (edges) => [...new Set(edges.flatMap(({ source, target }) => [source, target]))].sort((a, b) => a - b);

// `key` is the choice that holds this figure's form.
function networkChart(title, network, key, more = []) {
  const asMatrix = state[key] === "matrix";
  const forms = [["links", "nodes and links"], ["matrix", "matrix"]];
  const draw = (plot) => {
    const edges = asMatrix ? network.edges : network.edges.slice(0, Math.min(MOST_LINKS, Math.floor(plot.width / 14)));
    plot.legend(network.sides.map((name, k) => ({ name, color: changeColor(plot.theme, 1 - 2 * k), symbol: 1 })));
    const largest = Math.max(...edges.map(({ change }) => Math.abs(change))) || 1;
    const how = (asMatrix ? drawMatrix : drawLinks)(plot, edges, ({ change }) => Math.sqrt(Math.abs(change) / largest));
    const faint = edges.some((edge) => edge.faint) && `${asMatrix ? "Small cells" : "Dashed edges"} have a corrected p above ${SIGNIFICANT}.`;
    return sentences(`The top ${counted(edges.length, "edge")}.`, how, faint, ...network.notes);
  };
  return { title, draw, controls: [dropdown("Show as", forms, state[key], (form) => choose({ [key]: form })), ...more] };
}

// Nodes lie on a circle in the run's order, which for an atlas keeps neighbouring regions together.
function drawLinks(plot, edges, strengthOf) {
  const nodes = nodesOf(edges);
  const names = shortNames(nodes.map(nodeName), plot.width < 420 ? 11 : 18);
  const margin = widest(names, 10) + 14;
  const radius = Math.min(plot.width / 2 - margin, 170);
  const [middleX, middleY] = [plot.width / 2, plot.bottom + margin + radius];
  const angles = new Map(nodes.map((node, k) => [node, (2 * Math.PI * (k + 0.5)) / nodes.length - Math.PI / 2]));
  const at = (node, reach = radius) => [middleX + reach * Math.cos(angles.get(node)), middleY + reach * Math.sin(angles.get(node))];
  const targets = edges.toReversed().map((edge) => {
    const [from, to, color] = [at(edge.source), at(edge.target), changeColor(plot.theme, edge.change)];
    const stroke = { fill: "none", stroke: color, "stroke-width": (0.8 + 3 * strengthOf(edge)).toFixed(1), "stroke-opacity": 0.75 };
    stroke["stroke-dasharray"] = edge.faint ? "4 3" : undefined;
    const lines = () => [edgeName(edge), ...edge.lines()];
    if (edge.source === edge.target) {
      const [[cx, cy], [x, y]] = [at(edge.source, radius - 8), at(edge.source, radius - 16)];
      plot.add("circle", { cx, cy, r: 8, ...stroke, class: "edge" });
      return { x, y, lines };
    }
    // The two directions of an edge bend by different amounts, so that both can be seen.
    const pull = edge.source < edge.target ? 0.3 : 0.55;
    const bend = [middleX, middleY].map((middle, k) => middle + pull * ((from[k] + to[k]) / 2 - middle));
    const along = (t) => bend.map((control, k) => (1 - t) ** 2 * from[k] + 2 * t * (1 - t) * control + t ** 2 * to[k]);
    plot.add("path", { d: `M${pixel(...from)}Q${pixel(...bend)} ${pixel(...to)}`, ...stroke, class: "edge" });
    const [[x, y], ahead] = [along(summary.directed ? 0.7 : 0.5), along(0.71)];
    if (summary.directed) {
      const turn = (Math.atan2(ahead[1] - y, ahead[0] - x) * 180) / Math.PI;
      plot.add("path", { d: "M6,0L-5,4.5V-4.5z", fill: color, transform: `translate(${pixel(x, y)}) rotate(${turn.toFixed(0)})` });
    }
    return { x, y, lines };
  });
  const dots = nodes.map((node, k) => {
    const [degrees, [x, y]] = [(angles.get(node) * 180) / Math.PI, at(node)];
    const own = edges.filter(({ source, target }) => source === node || target === node).length;
    const [flipped, weight] = [degrees > 90, own > 2 ? 600 : undefined];
    plot.text(...at(node, radius + 8), names[k], { size: 10, weight, turn: flipped ? degrees - 180 : degrees, anchor: flipped ? "end" : "start", kind: "node" });
    plot.marks([{ x, y }], { color: plot.theme.ink, radius: Math.min(1.6 + Math.sqrt(own), 5.5) });
    return { x, y, lines: () => [nodeName(node), `${own} of these edges`] };
  });
  plot.targets = [...targets.reverse(), ...dots];
  plot.bottom = middleY + radius + margin;
  return "A wider line is a larger difference in weight.";
}

function drawMatrix(plot, edges, strengthOf) {
  const nodes = nodesOf(edges);
  const names = shortNames(nodes.map(nodeName), plot.width < 420 ? 11 : 16);
  const margin = widest(names, 10) + 10;
  const cell = Math.min(Math.min(plot.width - margin - 4, 440) / nodes.length, 26);
  const side = cell * nodes.length;
  const [left, top] = [margin + (plot.width - margin - side) / 2, plot.bottom + 4];
  const places = new Map(nodes.map((node, k) => [node, (k + 0.5) * cell]));
  const step = Math.ceil(11 / cell);
  plot.add("rect", { x: left, y: top, width: side, height: side, fill: "none", stroke: plot.theme.grey });
  nodes.forEach((node, k) => {
    if (k % step) return;
    const [x, y, style] = [left + places.get(node), top + places.get(node), { size: 10, color: plot.theme.soft, anchor: "end", kind: "node" }];
    plot.line([[left, y], [left + side, y], null, [x, top], [x, top + side]], plot.theme.grid, { width: 0.6 });
    plot.text(left - 5, y, names[k], style);
    plot.text(x, top + side + 5, names[k], { ...style, turn: -90 });
  });
  for (const edge of edges) {
    const size = Math.max(cell, 2.4) * (edge.faint ? 0.55 : 1);
    const ends = [edge.source, edge.target];
    const cells = (summary.directed ? [ends] : [ends, ends.toReversed()]).map(([row, column]) => {
      return { x: left + places.get(column), y: top + places.get(row), lines: () => [edgeName(edge), ...edge.lines()] };
    });
    const style = { color: changeColor(plot.theme, edge.change), symbol: 1, radius: size / 1.8, opacity: (0.45 + 0.55 * strengthOf(edge)).toFixed(2) };
    plot.marks(cells, style).classList.add("edge");
    plot.targets.push(...cells);
  }
  plot.bottom = top + side + margin;
  return sentences(
    "A stronger colour is a larger difference in weight.",
    summary.directed && "Rows are sources.",
    nodes.length < summary.nodes && `Only the ${counted(nodes.length, "node")} of these edges are shown.`,
  );
}

// A bar is { node, value, mark, faint, lines, choose }; `mark` is a second value to compare with.
function drawNodeBars(plot, bars, title, legend) {
  plot.legend(legend);
  const names = shortNames(bars.map(({ node }) => nodeName(node)), Math.floor(plot.width / 18));
  const across = { domain: extent([0, ...bars.flatMap(({ value, mark }) => [1.03 * value, 1.03 * (mark ?? 0)])]), title };
  const up = { domain: [bars.length - 0.4, -0.6], ticks: names.map((name, k) => [k, name]), bare: true };
  const { x, y, right } = plot.axes(19 * bars.length + 4, across, up);
  plot.targets = bars.map(({ node, value, mark, faint, lines, choose }, k) => {
    const box = { x: Math.min(x(0), x(value)), y: y(k) - 7, width: Math.max(Math.abs(x(value) - x(0)), 2), height: 14 };
    plot.add("rect", { ...box, fill: faint ? plot.theme.grey : plot.theme.groups[0], class: "node-bar" });
    if (isKnown(mark)) plot.marks([{ x: x(mark), y: y(k) }], { color: plot.theme.groups[1], symbol: 2 });
    return { x: x(value), y: y(k), span: [0, right], choose, lines: () => [nodeName(node), ...lines] };
  });
}
