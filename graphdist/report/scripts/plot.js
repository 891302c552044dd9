// An SVG drawing that grows downwards. It needs no style sheet, so a saved copy looks the same anywhere.

const FONT = "Helvetica Neue, Helvetica, Arial, sans-serif";
const LINE_HEIGHT = 17;
const ruler = document.createElement("canvas").getContext("2d");
let clipCount = 0;

function textWidth(text, size = 12, weight = 400) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

const widest = (texts, size) => Math.max(0, ...texts.map((text) => textWidth(text, size)));
const pixel = (x, y) => `${x.toFixed(1)},${y.toFixed(1)}`;

class Plot {
  // What the reader can point at: { x, y, lines, graph or choose }. `lines` is a function that gives the tooltip.
  targets = [];
  bottom = 4;

  constructor(width, theme) {
    Object.assign(this, { width, theme, svg: document.createElementNS("http://www.w3.org/2000/svg", "svg") });
  }

  add(tag, attributes, parent = this.svg) {
    const made = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) if (value !== undefined) made.setAttribute(name, value);
    return parent.appendChild(made);
  }

  text(x, y, text, { anchor, size = 12, color = this.theme.ink, turn, weight, kind } = {}) {
    const place = { x: x.toFixed(1), y: (y + 0.35 * size).toFixed(1), transform: turn ? `rotate(${turn} ${pixel(x, y)})` : undefined };
    const made = this.add("text", { ...place, "text-anchor": anchor, "font-size": size, "font-weight": weight, fill: color, class: kind });
    // XML cannot hold control characters or half a surrogate pair.
    made.textContent = text.toWellFormed().replace(/[\0-\x1f\ufffe\uffff]/g, "\ufffd");
  }

  // A line through points, with a gap at each one that is unknown.
  line(points, color, { width = 1, dash, parent } = {}) {
    const known = (point) => point?.every(isKnown);
    const d = points.map((point, k) => (known(point) ? (known(points[k - 1]) ? "L" : "M") + pixel(...point) : "")).join("");
    this.add("path", { d, fill: "none", stroke: color, "stroke-width": width, "stroke-dasharray": dash, "stroke-linejoin": "round" }, parent);
  }

  marks(points, { color, symbol = 0, hollow, radius = 4.5, opacity, parent }) {
    const shape = SYMBOLS[symbol](radius);
    const paint = hollow ? { fill: "none", stroke: color, "stroke-width": 1.4 } : { fill: color, "fill-opacity": opacity };
    return this.add("path", { d: points.map(({ x, y }) => `M${pixel(x, y)}${shape}`).join(""), ...paint }, parent);
  }

  paragraph(text, style) {
    const lines = [""];
    for (const word of text.match(/\S{1,50}\s*/g) ?? []) {
      if (lines.at(-1) && textWidth(lines.at(-1) + word, style.size, style.weight) > this.width - 8) lines.push("");
      lines[lines.length - 1] += word;
    }
    for (const line of lines) this.text(4, (this.bottom += style.size + 5) - 6, line, style);
    this.bottom += 8;
  }

  // An entry is a name with the style of its marks, or with a colour and a `dash` if it is a line.
  legend(entries) {
    const names = shortNames(entries.map(({ name }) => name), Math.min(entries.length > 12 ? 24 : 60, Math.floor(this.width / 8)));
    let x = Infinity;
    entries.forEach((entry, k) => {
      const width = 34 + textWidth(names[k]);
      if (x + width > this.width + 12) [x, this.bottom] = [4, this.bottom + LINE_HEIGHT];
      const y = this.bottom - 8;
      if ("dash" in entry) this.line([[x, y], [x + 15, y]], entry.color, { width: 1.6, dash: entry.dash });
      else if (entry.color) this.marks([{ x: x + 8, y }], entry);
      this.text(x + 19, y, names[k], { kind: "legend" });
      x += width;
    });
    this.bottom += 4;
  }

  // `colorAt` gives the colour at a share of the bar. The ticks are at such shares too.
  colorBar(title, colorAt, ticks) {
    const [left, width, steps] = [4, Math.min(this.width - 8, 280), 48];
    this.text(left, this.bottom + 8, cutMiddle(title, Math.floor(this.width / 7)), { color: this.theme.soft, kind: "legend" });
    for (let k = 0; k < steps; k++) {
      const box = { x: left + (k * width) / steps, y: this.bottom + 18, width: width / steps + 0.6, height: 9 };
      this.add("rect", { ...box, fill: colorAt(k / (steps - 1)) });
    }
    for (const [share, text] of ticks) {
      const anchor = share === 0 ? "start" : share === 1 ? "end" : "middle";
      this.text(left + share * width, this.bottom + 37, text, { anchor, size: 11, kind: "scale" });
    }
    this.bottom += 48;
  }

  // Draws a pair of axes. An axis has a domain, and may have a title, ticks, `root`, `whole`, `bare` (no grid lines),
  // and `upright` ticks. What is drawn into the returned `layer` is clipped to the frame.
  axes(height, across, up, left) {
    const { grid, grey, soft } = this.theme;
    const upTicks = up.ticks ?? numberTicks(up.domain, Math.max(height / 55, 2), up);
    left ??= widest(upTicks.map(([, text]) => text), 11) + (up.title ? 30 : 12);
    const [top, right, bottom] = [this.bottom + 6, this.width - 10, this.bottom + 6 + height];
    const [x, y] = [scale(across.domain, [left, right]), scale(up.domain, [bottom, top], up.root)];
    const style = { size: 11, color: soft, kind: "tick" };
    let last = Infinity;
    for (const [value, text] of upTicks) {
      if (Math.abs(y(value) - last) < 11) continue;
      last = y(value);
      if (!up.bare) this.line([[left, last], [right, last]], grid);
      this.text(left - 6, last, text, { ...style, anchor: "end" });
    }
    const inside = ([value]) => x(value) > left - 1 && x(value) < right + 1;
    const ticks = (across.ticks ?? numberTicks(across.domain, Math.max((right - left) / 70, 2), across)).filter(inside);
    for (const [value, ...texts] of ticks) {
      if (!across.bare) this.line([[x(value), top], [x(value), bottom]], grid);
      texts.filter(Boolean).forEach((text, k) => {
        const half = textWidth(text, 11) / 2;
        if (across.upright) this.text(x(value), bottom + 8, text, { ...style, size: 10, anchor: "end", turn: -90 });
        else this.text(clamp(x(value), half, this.width - half), bottom + 12 + 13 * k, text, { ...style, anchor: "middle" });
      });
    }
    this.line([[left, top], [left, bottom], [right, bottom]], grey);
    const texts = ticks.map(([, text]) => text ?? "");
    this.bottom = bottom + (across.upright ? widest(texts, 10) + 14 : ticks.some((tick) => tick[2]) ? 34 : texts.some(Boolean) ? 22 : 6);
    if (across.title) this.text((left + right) / 2, (this.bottom += LINE_HEIGHT) - 9, across.title, { anchor: "middle" });
    if (up.title) this.text(9, (top + bottom) / 2, up.title, { anchor: "middle", turn: -90 });
    const clip = this.add("clipPath", { id: `clip${clipCount++}` });
    this.add("rect", { x: left, y: top - 6, width: right - left + 6, height: height + 12 }, clip);
    return { x, y, left, right, top, bottom, layer: this.add("g", { "clip-path": `url(#${clip.id})` }) };
  }

  // Returns the target at a point: the nearest one, unless the chart has set its own `locate`.
  locate(x, y) {
    let [best, reach] = [undefined, 28];
    for (const target of this.targets) {
      // A target with a `span` is a horizontal bar.
      const distance = Math.hypot(target.span ? x - clamp(x, ...target.span) : target.x - x, target.y - y);
      if (distance < reach) [best, reach] = [target, distance];
    }
    return best;
  }

  finish() {
    const [width, height] = [this.width, Math.ceil(this.bottom + 2)];
    this.svg.prepend(this.add("rect", { width, height, fill: this.theme.paper }));
    const attributes = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT };
    for (const [name, value] of Object.entries(attributes)) this.svg.setAttribute(name, value);
    return this.svg;
  }
}
