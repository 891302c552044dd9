// The clusters: their members, the dendrogram, the silhouettes, and the silhouette by number of clusters.

const MOST_BARS = 600;

function showClusters() {
  const measure = currentMeasure();
  const { clusters, has_clusters: areClear, clusters_follow: followed } = measure.summary;
  const members = Map.groupBy(graphs, ({ k }) => measure.cluster[k]);
  const swatch = (cluster) => element("span", { className: "swatch", style: `background: var(--group-${cluster % THEMES.light.groups.length})` });
  const list = ({ cluster, size }) => {
    const listed = (members.get(cluster) ?? []).toSorted((a, b) => measure.silhouette[b.k] - measure.silhouette[a.k]);
    const links = element("div", { className: "members" });
    const more = paged(links, listed, (graph) => element("span", {}, graphLink(graph)), 60);
    return element("div", {}, links, more, note(listed.length < size && `The page lists ${count(listed.length)} of them; clusters/ has all.`));
  };
  const columns = [
    ["Cluster", ({ cluster }) => element("span", {}, swatch(cluster), String(cluster))],
    ["Silhouette", (row) => row.silhouette, fixed(3)],
    ["Representative", (row) => graphLink(graphAt(row.representative))],
    ["Commonest labels", (row) => chips(row.labels.map(([name, size]) => chip(name, count(size))))],
    ["Members", (row) => folded(counted(row.size, "graph"), () => list(row))],
  ];
  byId("clusters").hidden = summary.analyzed_graphs < 2;
  fill(
    byId("clusters"),
    element("h3", {}, `${counted(clusters, "cluster")} under ${measure.spec}`),
    table(columns, measure.clusters),
    note(
      areClear === false && "These clusters are not clear: they may only be the pieces of one cloud.",
      followed && `They follow ${followed}.`,
      "The representative is the graph closest to the rest of its cluster. Members with a high silhouette come first.",
      measure.clusters.length < clusters && `These are the ${measure.clusters.length} largest; clusters/ has all.`,
    ),
  );
}

function treeChart() {
  const { tree, spec } = currentMeasure();
  if (!tree || tree.rows.length < 2) return null;
  const draw = (plot) => {
    const { leaves, links } = treeWithin(tree, Math.floor((plot.width - 70) / 12));
    const isWhole = leaves.every(({ size }) => size === 1);
    const names = isWhole ? shortNames(leaves.map(({ row }) => graphAt(row).name), 18) : leaves.map(({ size }) => count(size));
    const across = { domain: [-1, leaves.length], ticks: names.map((name, k) => [k, name]), upright: true, bare: true };
    const up = { domain: [0, 1.04 * links.at(-1).height || 1], title: `${summary.clustering === "ward" ? "Ward" : "average"} linkage` };
    const { x, y } = plot.axes(270, { ...across, title: isWhole ? "" : "graphs in each leaf" }, up);
    for (const { children: [one, other], height, cluster } of links) {
      const corners = [[one.x, one.height], [one.x, height], [other.x, height], [other.x, other.height]];
      plot.line(corners.map(([a, b]) => [x(a), y(b)]), groupStyle(plot.theme, cluster).color, { width: 1.5 });
    }
    plot.targets = leaves.map(({ row, size, cluster }, k) => {
      const graph = graphAt(row);
      const target = { x: x(k), y: y(0), graph, lines: () => [...describe(graph), size > 1 && `and ${count(size - 1)} more`] };
      plot.marks([target], { ...groupStyle(plot.theme, cluster), radius: 3.5 });
      return target;
    });
    const shown = leaves.reduce((sum, { size }) => sum + size, 0);
    return sentences("Graphs that join low are alike; colours are clusters.", sampleNote(shown));
  };
  return { title: `Dendrogram under ${spec}`, draw };
}

// Lays out the top of the tree, with as many leaves as fit. A cluster of -1 stands for several.
function treeWithin(tree, most) {
  const nodes = tree.rows.map((row, k) => ({ row, size: tree.sizes[k], cluster: tree.clusters[k] }));
  tree.merges.forEach(([one, other, height], k) => {
    const children = [nodes[one], nodes[other]];
    const cluster = children[0].cluster === children[1].cluster ? children[0].cluster : -1;
    const link = k >= tree.rows.length - most && { children, height };
    nodes.push({ row: children[0].row, size: children[0].size + children[1].size, cluster, ...link });
  });
  const [leaves, links] = [[], []];
  const place = (node) => {
    if (!node.children) return Object.assign(node, { x: leaves.push(node) - 1, height: 0 });
    node.children.forEach(place);
    node.x = (node.children[0].x + node.children[1].x) / 2;
    links.push(node);
  };
  place(nodes.at(-1));
  return { leaves, links };
}

function silhouetteChart() {
  const { silhouette, cluster, spec, summary: found } = currentMeasure();
  if (!isKnown(found.silhouette)) return null;
  const all = graphs.filter(({ k }) => isKnown(silhouette[k]));
  all.sort((a, b) => cluster[a.k] - cluster[b.k] || silhouette[b.k] - silhouette[a.k]);
  const draw = (plot) => {
    const blocks = [...Map.groupBy(all.keys(), (place) => cluster[all[place].k])];
    const ticks = blocks.map(([code, block]) => [(block[0] + block.at(-1) + 1) / 2, clusterName(code)]);
    const across = { domain: extent([0, ...all.map(({ k }) => silhouette[k])], 0.03), title: "silhouette" };
    const { x, y, top, bottom } = plot.axes(290, across, { domain: [all.length, 0], ticks, bare: true });
    const [step, gap] = [Math.ceil(all.length / MOST_BARS), all.length > 80 ? 0 : 0.08];
    for (const [code, block] of blocks) {
      const bar = (place) => {
        const end = Math.min(place + step, block.at(-1) + 1);
        return `M${pixel(x(0), y(place + gap))}H${x(silhouette[all[place].k]).toFixed(1)}V${y(end - gap).toFixed(1)}H${x(0).toFixed(1)}z`;
      };
      plot.add("path", { d: block.filter((_, k) => k % step === 0).map(bar).join(""), fill: groupStyle(plot.theme, code).color });
    }
    plot.line([top, bottom].map((end) => [x(found.silhouette), end]), plot.theme.ink, { dash: "5 3" });
    plot.targets = all.map((graph, place) => {
      const value = silhouette[graph.k];
      const lines = () => [...describe(graph), `silhouette ${value.toFixed(3)}`];
      return { x: x(value), y: y(place + 0.5), span: extent([x(0), x(value)]), graph, lines };
    });
    const mean = `The dashed line is the mean, ${found.silhouette.toFixed(3)}.`;
    return sentences("A bar for each graph: below 0, it is nearer to another cluster.", mean, sampleNote(all.length));
  };
  return { title: `Silhouettes under ${spec}`, draw };
}

function curveChart() {
  const current = currentMeasure();
  const curves = data.measures
    .map(({ spec, summary: found }, k) => {
      const points = Object.entries(found.silhouette_by_k).map(([clusters, value]) => [Number(clusters), value]);
      return { spec, k, points, used: found.clusters };
    })
    .filter(({ points }) => points.length);
  if (!curves.length) return null;
  const draw = (plot) => {
    plot.legend(curves.map(({ spec, k }) => ({ name: spec, ...groupStyle(plot.theme, k) })));
    const all = curves.flatMap(({ points }) => points);
    const [across, up] = ["clusters", "mean silhouette"].map((title, k) => ({ title, domain: extent(all.map((point) => point[k]), 0.06) }));
    const { x, y } = plot.axes(250, { ...across, whole: true }, up);
    for (const { spec, k, points, used } of curves) {
      const style = groupStyle(plot.theme, k);
      const targets = points.map(([clusters, value]) => {
        return { x: x(clusters), y: y(value), lines: () => [spec, `${clusters} clusters: ${value.toFixed(3)}`] };
      });
      plot.line(targets.map((target) => [target.x, target.y]), style.color, { width: spec === current.spec ? 2.6 : 1 });
      plot.marks(targets, { ...style, radius: 2.5 });
      plot.marks(targets.filter((_, place) => points[place][0] === used), { ...style, radius: 6.5 });
      plot.targets.push(...targets);
    }
    return "The large mark is the number in use. The highest point tends to merge close groups: look for a later peak, and set it with --clusters.";
  };
  return { title: "Silhouette by number of clusters", draw };
}
