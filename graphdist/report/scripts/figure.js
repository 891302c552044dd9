// A figure's card: its title, controls and caption, pointing and keys, zooming, and saving.

const PRINT_WIDTH = 660;
const SAVED_WIDTH = 640;
const PNG_SCALE = 4;
const figures = [];
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let isPrinting = false;

function currentTheme() {
  const dark = state.theme ? state.theme === "dark" : prefersDark.matches;
  return dark && !isPrinting ? THEMES.dark : THEMES.light;
}

class Figure {
  // `chart` returns null if there is nothing to show, and otherwise { title, draw, controls }. `draw(plot, zoom)`
  // returns the caption, and sets `plot.frame` if the figure zooms. The figure follows the choices in `keys`.
  constructor(id, keys, chart) {
    Object.assign(this, { id, chart, card: byId(id) });
    this.heading = element("h3");
    this.controls = element("div", { className: "controls" });
    this.area = element("div", { className: "plot", tabIndex: 0, role: "application" });
    this.tip = element("div", { className: "tip", role: "status", hidden: true });
    this.caption = element("figcaption");
    this.zoomOut = button("Whole", () => this.zoomTo(undefined), { title: "Show the whole figure" });
    this.zoomButtons = element("span", {}, button("Zoom in", () => this.zoomIn()), this.zoomOut);
    const saving = ["svg", "png"].map((format) => button(format.toUpperCase(), () => this.save(format), { title: "Save this figure" }));
    const tools = element("div", { className: "tools" }, this.zoomButtons, saving);
    this.card.append(element("div", { className: "bar" }, this.heading, this.controls, tools), this.area, this.caption);
    this.listen();
    figures.push(this);
    watch(keys, () => this.update());
    watch(["graph"], () => this.markSelection());
  }

  update() {
    this.shown = this.chart();
    this.card.hidden = !this.shown;
    [this.zoom, this.plot] = [];
    if (!this.shown) return this.area.replaceChildren();
    this.heading.textContent = this.shown.title;
    this.area.ariaLabel = `${this.shown.title}. Arrow keys move through the figure, and Enter selects.`;
    fillControls(this.controls, this.shown.controls ?? []);
    // Drawing waits until every card knows whether it is shown, which decides the widths.
    queueMicrotask(() => this.plot || this.draw());
  }

  draw() {
    if (!this.shown) return;
    this.plot = new Plot(isPrinting ? PRINT_WIDTH : Math.max(this.area.clientWidth, 240), currentTheme());
    this.caption.textContent = this.shown.draw(this.plot, this.zoom);
    this.selection = this.plot.add("g", { class: "selection" });
    this.pointer = this.plot.add("g", {});
    this.area.replaceChildren(this.plot.finish(), this.tip);
    this.zoomButtons.hidden = !this.plot.frame;
    this.zoomOut.disabled = !this.zoom;
    this.point(undefined);
    this.markSelection();
  }

  markSelection() {
    if (!this.plot) return;
    const { plot, selection: parent } = this;
    parent.replaceChildren();
    const graph = selectedGraph();
    const own = graph ? plot.targets.filter((target) => target.graph === graph) : [];
    if (!own.length) return;
    const near = new Set(plot.joinsNeighbors ? nearestTo(graph).map(({ other }) => other) : []);
    for (const { x, y } of plot.targets.filter((target) => near.has(target.graph))) {
      plot.line([[own[0].x, own[0].y], [x, y]], plot.theme.ink, { parent });
    }
    plot.marks(own, { color: plot.theme.paper, hollow: true, radius: 9, parent }).setAttribute("stroke-width", 5);
    plot.marks(own, { color: plot.theme.ink, hollow: true, radius: 9, parent }).setAttribute("stroke-width", 2.2);
  }

  point(target) {
    this.pointed = target;
    this.pointer.replaceChildren();
    this.tip.hidden = !target;
    this.area.style.cursor = target?.graph || target?.choose ? "pointer" : "";
    if (!target) return;
    this.plot.marks([target], { color: this.plot.theme.ink, hollow: true, radius: 7, parent: this.pointer });
    fill(this.tip, present(target.lines()).map((line) => element("div", {}, line)));
    const left = clamp(target.x - this.tip.offsetWidth / 2, 0, this.plot.width - this.tip.offsetWidth);
    Object.assign(this.tip.style, { left: `${left}px`, top: `${target.y - this.tip.offsetHeight - 14}px` });
  }

  activate(target) {
    if (target?.graph) choose({ graph: target.graph.id });
    else target?.choose?.();
  }

  // Only a mouse drags to zoom. A finger scrolls the page.
  listen() {
    const { area } = this;
    const place = (event) => {
      const box = this.plot.svg.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top];
    };
    let start, dragged;
    area.onpointerdown = (event) => {
      [start, dragged] = [event.pointerType === "mouse" && !event.button && this.plot.frame && place(event), false];
      if (start) area.setPointerCapture(event.pointerId);
    };
    area.onpointermove = (event) => {
      const [x, y] = place(event);
      dragged ||= start && Math.hypot(x - start[0], y - start[1]) > 8;
      if (!start || !dragged) return this.point(this.plot.locate(x, y));
      this.point(undefined);
      const corners = [start, [x, start[1]], [x, y], [start[0], y], start];
      this.plot.line(corners, this.plot.theme.ink, { dash: "3 3", parent: this.pointer });
    };
    area.onpointerup = (event) => {
      if (start && dragged) this.zoomToBox(start, place(event));
      start = undefined;
    };
    area.onpointerleave = area.onblur = () => this.plot && this.point(undefined);
    area.onclick = (event) => {
      if (dragged) return;
      this.point(this.plot.locate(...place(event)));
      this.activate(this.pointed);
    };
    area.ondblclick = () => this.zoom && this.zoomTo(undefined);
    area.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.plot && !isPrinting && area.clientWidth !== this.plot.width && this.draw()).observe(area);
  }

  press(event) {
    const { targets, frame } = this.plot;
    const from = targets.findIndex((target) => (this.pointed ? target === this.pointed : target.graph && target.graph === selectedGraph()));
    const leap = Math.ceil(targets.length / 20);
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: leap, PageUp: -leap, Home: -Infinity, End: Infinity }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step) this.point(targets[clamp(from + step, 0, targets.length - 1)]);
    else if (event.key === "Enter" || event.key === " ") this.activate(this.pointed);
    else if (event.key === "+" && frame) this.zoomIn();
    else if (event.key === "-" && frame) this.zoomTo(undefined);
    else return;
    event.preventDefault();
  }

  zoomIn() {
    const { left, right, top, bottom } = this.plot.frame;
    const selected = this.plot.targets.find((target) => target.graph === selectedGraph());
    const { x, y } = this.pointed ?? selected ?? { x: (left + right) / 2, y: (top + bottom) / 2 };
    const [across, up] = [(right - left) / 5, (bottom - top) / 5];
    this.zoomToBox([x - across, y - up], [x + across, y + up]);
  }

  zoomToBox(one, other) {
    const [x, y] = ["x", "y"].map((axis, k) => extent([one[k], other[k]].map(this.plot.frame[axis].invert)));
    this.zoomTo({ x, y });
  }

  zoomTo(zoom) {
    this.zoom = zoom;
    this.draw();
  }

  // A saved figure is light, and carries its title and caption.
  async save(format) {
    const plot = new Plot(Math.max(this.plot.width, SAVED_WIDTH), THEMES.light);
    plot.paragraph(`${data.title}: ${this.shown.title}`, { size: 14, weight: 600 });
    plot.paragraph(this.shown.draw(plot, this.zoom), { size: 11, color: plot.theme.soft });
    let file = new Blob([new XMLSerializer().serializeToString(plot.finish())], { type: "image/svg+xml" });
    if (format === "png") {
      const image = element("img", { src: URL.createObjectURL(file) });
      await image.decode();
      const canvas = element("canvas", { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height });
      canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
      file = await new Promise((done) => canvas.toBlob(done));
    }
    const name = this.shown.title.toLowerCase().match(/[\p{L}\p{N}]+/gu).join("-").slice(0, 100);
    element("a", { href: URL.createObjectURL(file), download: `${name}.${format}` }).click();
  }
}

function redrawFigures(printing = isPrinting) {
  isPrinting = printing;
  for (const figure of figures) if (figure.plot) figure.draw();
}
