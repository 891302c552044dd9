// The map of the graphs, coloured by any column.

const COLOR_STEPS = 32;
// Groups are drawn in turns, so that none hides all the others.
const LAYERS = 8;

function mapChart() {
  const measure = currentMeasure();
  const placed = measure.map ? graphs.filter(({ k }) => isKnown(measure.x[k])) : [];
  if (placed.length < 2) return null;
  const columns = columnsOf(measure);
  const usual = columns.find(({ key, main }) => main || key === (summary.sequence ? "time" : "cluster"));
  const column = columns.find(({ key }) => key === state.color) ?? usual ?? columns[0];
  const options = columns.map(({ key, name }) => [key, name]);
  const { far } = measure.map;
  const fitsAll = !far.length || state.fit === "all";
  const fits = [["most", "most graphs"], ["all", "all graphs"]];
  return {
    title: `Map under ${measure.spec}, by ${column.name}`,
    controls: [
      dropdown("Colour", options, column.key, (color) => choose({ color })),
      far.length && dropdown("Fit", fits, state.fit, (fit) => choose({ fit })),
    ],
    draw: (plot, zoom) => drawMap(plot, zoom, measure, placed, column, new Set(fitsAll ? [] : far)),
  };
}

function drawMap(plot, zoom, measure, placed, column, far) {
  const { theme } = plot;
  const { reasons } = verdictsOf(measure);
  const ring = { color: theme.alarm, hollow: true };
  const flagged = placed.some(({ row }) => reasons[row]) ? [{ name: data.alerts ? "alert" : "outlier", ...ring }] : [];
  const styleOf = (column.groups ? groupColors : numberColors)(plot, column, placed, flagged);

  const fitted = placed.filter(({ row }) => !far.has(row));
  const [left, height] = [58, clamp(plot.width - 90, 240, 420)];
  const sides = [plot.width - 10 - left, height];
  const ranges = ["x", "y"].map((axis) => zoom?.[axis] ?? extent(fitted.map(({ k }) => measure[axis][k]), 0.08));
  // One unit is as long on both axes, or distances would be distorted.
  const unit = Math.max(...ranges.map(([low, high], k) => (measure.map.shares[k] ? (high - low) / sides[k] : 0))) || 1;
  const axes = ranges.map(([low, high], k) => ({
    domain: [-1, 1].map((side) => (low + high + side * unit * sides[k]) / 2),
    title: `MDS ${k + 1} (${percent(measure.map.shares[k])} of the variance)`,
  }));
  const frame = plot.axes(height, ...axes, left);
  const all = placed.map((graph) => {
    const [x, y] = [frame.x(measure.x[graph.k]), frame.y(measure.y[graph.k])];
    const inside = { x: clamp(x, frame.left + 7, frame.right - 7), y: clamp(y, frame.top + 7, frame.bottom - 7) };
    const beyond = inside.x !== x || inside.y !== y;
    return { ...inside, graph, beyond, lines: () => [...describe(graph, column), beyond && "beyond the edge"] };
  });
  const points = zoom ? all.filter(({ beyond }) => !beyond) : all;
  const radius = clamp(55 / Math.sqrt(points.length), 1.8, 5.5);
  const joined = column.groups?.length > 8 && joinSmallGroups(plot, points, column);
  for (const layer of Map.groupBy(points, (_, k) => (points.length > 200 ? k % LAYERS : 0)).values()) {
    for (const [style, chosen] of Map.groupBy(layer, ({ graph }) => styleOf(graph))) {
      plot.marks(chosen, { ...style, radius, opacity: radius < 4 ? 0.7 : 0.9 });
    }
  }
  plot.marks(points.filter(({ graph }) => reasons[graph.row]), { ...ring, radius: radius + 4 });
  const beyond = points.filter((point) => point.beyond);
  plot.marks(beyond, { color: theme.soft, symbol: 1, hollow: true, radius: radius + 3 });
  Object.assign(plot, { frame, joinsNeighbors: true, targets: points.sort((a, b) => a.x - b.x) });
  return sentences(
    "Near points are similar graphs (classical multidimensional scaling).",
    measure.map.shares[0] + measure.map.shares[1] < 0.2 && "Two axes hold little of the variance here: see the distances.",
    joined && `Lines join the graphs of one ${column.name}.`,
    measure.map.far.length && `The axes are fitted without ${counted(measure.map.far.length, "far graph")}.`,
    beyond.length && `Boxes mark ${counted(beyond.length, "graph")} beyond the edge.`,
    sampleNote(placed.length),
  );
}

// Draws the legend, and returns the function that gives a graph's style.
function groupColors(plot, column, placed, more) {
  const used = [...new Set(placed.map(({ k }) => column.values[k]))].sort((a, b) => (a < 0) - (b < 0) || a - b);
  const styles = new Map(used.map((code) => [code, { name: column.groups[code] ?? "no value", ...groupStyle(plot.theme, code) }]));
  const entries = used.length > DISTINCT_STYLES ? [{ name: `${count(used.length)} groups: colours repeat` }] : styles.values();
  plot.legend([...entries, ...more]);
  return ({ k }) => styles.get(column.values[k]);
}

function numberColors(plot, column, placed, more) {
  const values = placed.map(({ k }) => column.values[k]);
  const [low, high] = extent(values);
  const logarithmic = !column.format && low > 0 && high > 200 * low;
  const bend = logarithmic ? Math.log : (value) => value;
  const [from, to] = plot.theme.ramp;
  const colorAt = (share) => hex(viridis(from + share * (to - from)));
  const format = column.format ?? number;
  plot.colorBar(column.name + (logarithmic ? " (log scale)" : ""), colorAt, [[0, format(low)], [1, format(high)]]);
  const unknown = { name: "no value", ...groupStyle(plot.theme, -1) };
  plot.legend([...(values.every(isKnown) ? [] : [unknown]), ...more]);
  const styles = Array.from({ length: COLOR_STEPS + 1 }, (_, step) => ({ color: colorAt(step / COLOR_STEPS) }));
  const stepOf = scale([bend(low), bend(high)], [0, COLOR_STEPS]);
  return ({ k }) => styles[Math.round(stepOf(bend(column.values[k])))] ?? unknown;
}

// Joins the few scans of each person, whom colours alone would not tell apart.
function joinSmallGroups(plot, points, column) {
  const groups = [...Map.groupBy(points, ({ graph }) => column.values[graph.k])];
  const joined = groups.filter(([code, members]) => code >= 0 && members.length > 1 && column.sizes[code] <= 4);
  plot.line(joined.flatMap(([, members]) => [...members.map(({ x, y }) => [x, y]), null]), plot.theme.grey);
  return joined.length > 0;
}
