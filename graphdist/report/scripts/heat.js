// The matrix of distances.

function heatChart() {
  const measure = currentMeasure();
  if (!(measure.heat?.rows.length > 1)) return null;
  const columns = columnsOf(measure);
  const find = (wanted) => columns.find(({ key }) => key === wanted);
  const column = find(state.order) ?? find("time") ?? find("cluster");
  return {
    title: `Distances under ${measure.spec}, by ${column.name}`,
    controls: [dropdown("Order", columns.map(({ key, name }) => [key, name]), column.key, (order) => choose({ order }))],
    draw: (plot) => drawHeat(plot, measure.heat, column),
  };
}

function drawHeat(plot, heat, column) {
  const triangle = unpack(heat.triangle, Float32Array);
  const between = (a, b) => (a < b ? between(b, a) : a === b ? 0 : heat.unit * triangle[(a * (a - 1)) / 2 + b]);
  const valueAt = (place) => column.values[graphAt(heat.rows[place]).k];
  const rank = (place) => (isKnown(valueAt(place)) && (!column.groups || valueAt(place) >= 0) ? valueAt(place) : Number.MAX_VALUE);
  const order = heat.by_cluster.toSorted((a, b) => rank(a) - rank(b));
  const shown = order.map((place) => graphAt(heat.rows[place]));

  // A few far graphs would leave one colour for all the others, so the scale ends at Tukey's outer fence.
  const sorted = triangle.toSorted();
  const fence = 4 * quantile(sorted, 0.75) - 3 * quantile(sorted, 0.25);
  const isClipped = fence > 0 && fence < sorted.at(-1) / 1.5;
  const top = heat.unit * ((isClipped ? fence : sorted.at(-1)) || 1);
  const ticks = [[0, "0"], [0.5, number(top / 2, 3)], [1, (isClipped ? "≥ " : "") + number(top, 3)]];
  plot.colorBar("distance", (share) => hex(viridis(1 - share)), ticks);

  const blocks = column.groups ? [...Map.groupBy(order.keys(), (k) => valueAt(order[k]))] : [];
  const step = Math.ceil(order.length / 12);
  const named = column.groups
    ? blocks.map(([code, block]) => [(block[0] + block.at(-1)) / 2, column.groups[code] ?? "no value"])
    : shown.flatMap((graph, k) => (k % step ? [] : [[k, column.key === "time" ? graph.name : (valueIn(column, graph) ?? "no value")]]));
  const names = shortNames(named.map(([, name]) => name), plot.width < 400 ? 12 : 18);
  const margin = widest(names, 11) + 10;
  const side = Math.min(plot.width - margin - 2, 440);
  const [left, above, cell] = [margin + (plot.width - margin - side) / 2, plot.bottom + 4, side / order.length];
  const href = heatImage(order.length, (a, b) => between(order[a], order[b]) / top);
  plot.add("image", { href, x: left, y: above, width: side, height: side, "image-rendering": "pixelated" });
  let last = -Infinity;
  named.forEach(([k], place) => {
    if ((k - last) * cell < 12) return;
    plot.text(left - 6, above + ((last = k) + 0.5) * cell, names[place], { size: 11, color: plot.theme.soft, anchor: "end", kind: "tick" });
  });
  for (const [, block] of blocks.length <= DISTINCT_STYLES ? blocks : []) {
    const [start, size] = [block[0] * cell, block.length * cell];
    plot.add("rect", { x: left + start, y: above + start, width: size, height: size, fill: "none", stroke: plot.theme.paper });
  }
  const middle = (a, b) => ({ x: left + (b + 0.5) * cell, y: above + (a + 0.5) * cell, graph: shown[a] });
  plot.targets = shown.map((graph, k) => ({ ...middle(k, k), lines: () => describe(graph, column) }));
  plot.locate = (x, y) => {
    const [a, b] = [Math.floor((y - above) / cell), Math.floor((x - left) / cell)];
    const lines = () => [shown[a].name, shown[b].name, `distance ${number(between(order[a], order[b]))}`];
    return shown[a] && shown[b] && { ...middle(a, b), lines };
  };
  plot.bottom = above + side + 4;
  const past = sorted.filter((value) => value > fence).length / sorted.length;
  return sentences(
    "Each cell is a pair of graphs; light is near and dark is far.",
    isClipped && `The colours end at ${number(top, 3)}: ${percent(past)} of the pairs are farther, up to ${number(heat.unit, 3)}.`,
    sampleNote(shown.length),
  );
}

// Cells are several pixels wide, as PDF viewers and drawing programs would blur single ones.
function heatImage(size, shareAt) {
  const shades = Array.from({ length: 256 }, (_, k) => [...viridis(1 - k / 255), 255]);
  const palette = new Uint32Array(Uint8Array.from(shades.flat()).buffer);
  const zoom = Math.ceil(400 / size);
  const image = new ImageData(size * zoom, size * zoom);
  const pixels = new Uint32Array(image.data.buffer);
  for (let k = 0; k < pixels.length; k++) {
    const share = shareAt(Math.floor(k / image.width / zoom), Math.floor((k % image.width) / zoom));
    pixels[k] = palette[Math.round(255 * Math.min(share, 1))];
  }
  const canvas = element("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return canvas.toDataURL();
}
