// The tests of labels, the near-duplicates, and the table of measures with their agreement.

function fitsOf({ summary: found }) {
  return Object.entries(summary.labels).map(([name, tested]) => ({ tested, fit: found.tests?.[name] ?? found }));
}

function showTests() {
  const measure = currentMeasure();
  const rows = fitsOf(measure).filter(({ fit }) => isKnown(fit.permanova?.r2));
  byId("tests").hidden = !rows.length;
  const adjusted = (fit) => (fit.confounds ?? []).map((name) => {
    const { p } = fit.adjusted[name];
    return chip(name, isKnown(p) ? `adjusted p = ${pValue(p)}` : "cannot be told apart");
  });
  const kind = ({ groups, subjects }) => present([groups === null ? "numeric" : counted(groups, "group"), subjects && counted(subjects, "subject")]).join(", ");
  const columns = [
    ["Column", ({ tested }) => element("span", {}, isolated(tested.column), small(kind(tested)))],
    ["Graphs", ({ fit }) => fit.tested_graphs, count],
    ["Adjusted for", ({ tested }) => chips(tested.adjusted_for.map((name) => chip(name)))],
    ["R²", ({ fit }) => fit.permanova.r2, (r2) => number(r2, 3)],
    ["R² by chance", ({ fit }) => fit.permanova.r2_by_chance, (r2) => number(r2, 3)],
    ["p", ({ fit }) => fit.permanova.p, pValue],
    ["p of spread", ({ fit }) => fit.dispersion?.p, pValue],
    ["Confounds", ({ fit }) => chips(adjusted(fit))],
  ];
  const pairs = rows.flatMap(({ tested, fit }) => (fit.pairs ?? []).map((pair) => ({ ...pair, column: tested.column })));
  const pairLink = ({ groups: [a, b], column }) => {
    const show = () => {
      choose({ by: data.columns.find(({ name }) => name === column).key, a, b, node: undefined });
      goTo("contrast");
    };
    return button(isolated(`${a} and ${b}`), show, { className: "link" });
  };
  const pairColumns = [["Pair", pairLink], ["Column", (pair) => pair.column], ["R²", (pair) => pair.r2, (r2) => number(r2, 3)], ["Corrected p", (pair) => pair.p, pValue]];
  const lacking = rows.filter(({ tested }) => tested.lacking_covariates);
  fill(
    byId("tests"),
    element("h3", {}, `Tests under ${measure.spec}`),
    table(columns, rows),
    note(
      "R² and p are PERMANOVA's; the p of spread is PERMDISP's.",
      rows.some(({ fit }) => fit.confounds?.length) && "A confound goes with both the column and the distances, and is not adjusted for.",
      ...lacking.map(({ tested }) => `The test of ${tested.column} leaves out ${counted(tested.lacking_covariates, "graph")} with a missing covariate.`),
    ),
    pairs.length && table(pairColumns, pairs, 6),
  );
}

function showDuplicates() {
  const label = data.columns.find(({ main }) => main);
  const member = (row) => element("span", {}, graphLink(graphAt(row)), label && graphsByRow.has(row) && small(valueIn(label, graphAt(row))));
  const columns = [["Graph", ({ rows }) => member(rows[0])], ["Its near-duplicate", ({ rows }) => member(rows[1])], ["Under", ({ under }) => under.join(", ")]];
  byId("duplicates").hidden = !data.duplicates.length;
  fill(
    byId("duplicates"),
    element("h3", {}, `${counted(summary.near_duplicates, "pair")} of near-duplicates`),
    table(columns, data.duplicates, 5),
    note(
      "These graphs are far closer than graphs usually are to their nearest.",
      data.duplicates.length < summary.near_duplicates && `The page lists ${count(data.duplicates.length)}; summary.json has all.`,
    ),
  );
}

function showMeasures() {
  const ranked = data.measures.map(({ spec, summary: found }) => ({ ...found, spec })).sort((a, b) => (b.discriminability ?? 0) - (a.discriminability ?? 0));
  const clustered = (get) => (row) => (summary.analyzed_graphs > 1 ? get(row) : null);
  const columns = [
    ["Measure", ({ spec }) => button(spec, () => choose({ measure: spec }), { className: "link" })],
    ["Discriminability", (row) => row.discriminability, fixed(3)],
    ["1-NN", (row) => row.nearest_neighbor_accuracy, fixed(3)],
    ["Label silhouette", (row) => row.label_silhouette, fixed(3)],
    ["ARI", (row) => row.adjusted_rand_index, fixed(3)],
    ["R²", (row) => row.permanova?.r2, (r2) => number(r2, 3)],
    ["p", (row) => row.permanova?.p, pValue],
    ["Clusters", clustered((row) => row.clusters), count],
    ["Silhouette", (row) => row.silhouette, fixed(3)],
    ["Clear clusters", (row) => row.has_clusters, (clear) => (clear ? "yes" : "no")],
    ["Follows size", (row) => row.size_correlation, fixed(2)],
    ["Flagged", (row) => (row.scored_graphs ? row.anomalies : null), count],
    ["Change points", (row) => row.change_points, count],
  ];
  fill(
    byId("measures"),
    table(columns, ranked),
    note(
      isKnown(ranked[0].discriminability) && "Discriminability is the chance that a graph is nearer to one with its label than to one without. ARI sets the clusters against the labels.",
      isKnown(ranked[0].size_correlation) && "“Follows size” is the rank correlation of the distances with the graphs' sizes.",
    ),
  );
}

function agreementChart() {
  if (!summary.agreement.some((pair) => isKnown(pair.rank_correlation))) return null;
  const specs = data.measures.map(({ spec }) => spec);
  const draw = (plot) => {
    const names = shortNames(specs, 20);
    const ticks = names.map((name, k) => [k, name]);
    const axis = { domain: [-0.5, specs.length - 0.5], ticks, bare: true };
    const upright = (widest(names, 11) + 8) * (specs.length + 1) > plot.width;
    const { x, y } = plot.axes(clamp(60 * specs.length, 180, 400), { ...axis, upright }, { ...axis, domain: axis.domain.toReversed() });
    const [width, height] = [x(1) - x(0) - 2, y(1) - y(0) - 2];
    for (const pair of summary.agreement) {
      const [a, b] = pair.measures.map((spec) => specs.indexOf(spec)).sort((one, other) => one - other);
      for (const [row, column, value, what] of [[b, a, pair.rank_correlation, "distances"], [a, b, pair.adjusted_rand_index, "clusters"]]) {
        if (!isKnown(value)) continue;
        const box = { x: x(column) - width / 2, y: y(row) - height / 2, width, height };
        plot.add("rect", { ...box, fill: plot.theme.groups[0], "fill-opacity": (0.06 + 0.54 * Math.max(value, 0)).toFixed(2) });
        if (width > 26) plot.text(x(column), y(row), value.toFixed(2), { anchor: "middle", size: width > 40 ? 12 : 10 });
        plot.targets.push({ x: x(column), y: y(row), lines: () => [pair.measures.join(" and "), `${what}: ${value.toFixed(3)}`] });
      }
    }
    return "Below the diagonal, the rank correlation of the distances; above it, the adjusted Rand index of the clusters.";
  };
  return { title: "Agreement between measures", draw };
}
