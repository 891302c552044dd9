// The scores and volumes of a sequence.

function timelineChart() {
  if (!data.alerts || graphs.length < 2) return null;
  const measure = currentMeasure();
  return { title: `Timeline, with change points under ${measure.spec}`, draw: (plot, zoom) => drawTimeline(plot, zoom, measure) };
}

function drawTimeline(plot, zoom, measure) {
  const { theme } = plot;
  const { score, reasons, usual } = data.alerts;
  const { volume, rows } = data.graphs;
  const { threshold } = summary.alerts;
  const along = times ?? rows;
  const domain = zoom?.x ?? extent(along, 0.01);
  const shown = graphs.filter(({ k }) => along[k] >= domain[0] && along[k] <= domain[1]);
  const kinds = [
    { name: "burst", color: theme.alarm, symbol: 3 },
    { name: "drop", color: theme.groups[3], symbol: 5 },
    { name: "structure", color: theme.groups[2], symbol: 2 },
  ].filter(({ name }) => shown.some(({ row }) => reasons[row] === name));
  const lines = {
    threshold: { name: "threshold", color: theme.alarm, dash: "2 3" },
    change: { name: "change point", color: theme.ink, dash: "5 3" },
    usual: { name: "usual volume", color: theme.groups[1], dash: undefined },
  };
  plot.legend(present([...kinds, lines.threshold, measure.changes.length && lines.change, usual.some(isKnown) && lines.usual]));

  const most = Math.max((plot.width - 70) / 80, 3.5);
  const ticks = times ? timeTicks(domain, most, isDated) : numberTicks(domain, most, { whole: true });
  const axis = (title, values, typical) => {
    const top = 1.08 * Math.max(extent(shown.map(({ k }) => values[k]))[1], typical) || 1;
    const root = top > 10 * typical;
    return { domain: [0, top], root, title: root ? `${title} (√ scale)` : title };
  };
  const upper = plot.axes(190, { domain, ticks: ticks.map(([time]) => [time]) }, axis("anomaly score", score, threshold), 62);
  const typical = quantile(sortedValues(volume.filter(Boolean)), 0.9) ?? 1;
  const lower = plot.axes(110, { domain, ticks, title: times ? "" : "position in the sequence" }, axis("volume", volume, typical), 62);
  const series = (frame, values) => shown.map(({ k }) => [frame.x(along[k]), frame.y(values[k])]);
  const outline = series(lower, volume);
  if (outline.length) {
    const corners = [[outline[0][0], lower.bottom], ...outline, [outline.at(-1)[0], lower.bottom]];
    plot.add("path", { d: `M${corners.map((corner) => pixel(...corner)).join("L")}z`, fill: theme.grey, "fill-opacity": 0.35 }, lower.layer);
  }
  plot.line(outline, theme.soft, { parent: lower.layer });
  plot.line(series(lower, usual), lines.usual.color, { width: 1.2, parent: lower.layer });
  plot.line(series(upper, score), theme.groups[0], { width: 1.2, parent: upper.layer });
  plot.line([upper.left, upper.right].map((x) => [x, upper.y(threshold)]), theme.alarm, lines.threshold);
  const changes = new Set(measure.changes);
  plot.targets = shown.map((graph) => {
    const { k, row } = graph;
    const verdict = isKnown(score[k]) ? `score ${score[k].toFixed(1)}${reasons[row] ? `, ${reasons[row]}` : ""}` : "not scored";
    const lines = () => [graph.name, verdict, `volume ${number(volume[k])}`, changes.has(row) && "change point"];
    return { x: upper.x(along[k]), y: upper.y(score[k] || 0), graph, lines };
  });
  for (const { x } of plot.targets.filter(({ graph }) => changes.has(graph.row))) {
    plot.line([[x, upper.top], [x, lower.bottom]], theme.ink, lines.change);
  }
  if (shown.length < plot.width / 5) {
    plot.marks(plot.targets.filter(({ graph }) => isKnown(score[graph.k])), { color: theme.groups[0], radius: 1.8 });
  }
  for (const kind of kinds) plot.marks(plot.targets.filter(({ graph }) => reasons[graph.row] === kind.name), kind);
  // Far from any mark, as over the volume, the graph at that time is meant.
  const atTime = (x) => plot.targets.reduce((best, target) => (Math.abs(best?.x - x) <= Math.abs(target.x - x) ? best : target), undefined);
  plot.locate = (x, y) => {
    const near = Plot.prototype.locate.call(plot, x, y);
    return near && Math.hypot(near.x - x, near.y - y) < 9 ? near : y > upper.top - 9 ? atTime(x) : undefined;
  };
  plot.frame = upper;
  return sentences(
    "A graph is scored over all measures, from the graphs before it only, so the first few have no score.",
    "Change points are found in hindsight. Volume is the total absolute weight.",
    times && isDated && `Time zone: ${data.timezone}.`,
    graphs.length < summary.graphs && `${sampleNote(graphs.length)} They include the highest score and the extreme volumes of each stretch.`,
  );
}
