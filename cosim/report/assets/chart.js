// One chart: what it shows in its window, and its picture for paper and for saving.

const WIDTHS = { solid: 1.8, dashed: 1.5, dotted: 1.4, dashdot: 1.4 };
const MARKS = {
  points: { size: 6.5 },
  tiles: { marker: "square", size: 9 },
  marks: { marker: "circle", size: 9, fill_color: "white", line_width: 2 },
  crosses: { marker: "x", size: 10, line_width: 2 },
  triangles: { marker: "inverted_triangle", size: 10 },
};
const SHAPES_ON_A_CURVE = 5;
const charts = [];

class Chart {
  constructor(figure, spec, read) {
    Object.assign(this, { figure, spec, read, groups: new Map(), zoomed: null });
    this.area = element("div", { className: "area", role: "img", ariaLabel: `Plot of ${this.title}` });
    this.cover = element("div", { className: "cover" });
    this.note = element("p", { className: "thinned", hidden: true });
    figure.append(element("div", { className: "canvas" }, this.area, this.cover), this.note);
    figure.chart = this;
  }

  get title() {
    return this.spec.unit ? `${this.spec.title} [${this.spec.unit}]` : this.spec.title;
  }

  get range() {
    return this.zoomed ?? this.whole;
  }

  get shown() {
    return this.spec.series.filter((one) => !this.groups.get(one.group)?.hidden);
  }

  async mount() {
    const { spec } = this;
    this.figure.querySelector("figcaption").append(
      ...spec.legend.map((entry) => element("span", {}, swatch(entry), entry.label)),
      element("button", { onclick: () => this.save(), title: "Save as a picture" }, "Save"));
    await Promise.all(spec.series.map(async (series) => {
      const [x, ...ys] = await Promise.all(series.at.map(this.read));
      const kept = series.total ? ys.pop() : null;
      Object.assign(series, { x, ys, kept, sorted: x.every((one, at) => !at || one >= x[at - 1]) });
    }));
    const xs = ends(spec.series.flatMap(({ x, sorted }) => (sorted ? [x[0], x.at(-1)] : ends(x))));
    this.whole = spec.xNames.length ? [-0.5, spec.xNames.length - 0.5]
      : padded(xs, spec.link ? 0 : 0.05, spec.logX);
    this.plot = new Plot(spec, this.area);
    this.update();
    await this.plot.mount();
    this.figure.classList.add("drawn");
    watchDragging(this);
    watchPointer(this);
  }

  update() {
    if (!this.plot) return;
    const { spec, range, shown } = this, pixels = Math.max(this.area.clientWidth, 600);
    const paths = shown.map((one) => one.style in MARKS ? one : pathOf(one, range, pixels, !!this.zoomed));
    this.heights = this.heightsFor(paths.flatMap((path, at) =>
      path.ys.flatMap((y) => extent(path.x, [...y], range, path !== shown[at] && shown[at].sorted))));
    const layers = { areas: [], lines: [], marks: [] }, [bottom, top] = this.heights;
    const line = (xs, ys, line_color, line_width, style) =>
      layers.lines.push({ xs, ys, line_color, line_width, line_dash: DASHES[style] });
    const least = 2 * (range[1] - range[0]) / pixels;
    for (const { stretches, color } of spec.shadings.filter((one) => !this.groups.get(one.group)?.hidden)) {
      for (const [start, stop] of stretches) {
        const end = Math.max(stop, start + least), ys = [bottom, bottom, top, top];
        layers.areas.push({ xs: [start, end, end, start], ys, fill_color: color, fill_alpha: 0.12 / spec.shadings.length ** 0.8 });
      }
    }
    for (const x of spec.events) line([x, x], this.heights, AXIS, 0.8, "solid");
    for (const y of spec.limits) line(range, [y, y], ALARM, 1.2, "dashed");
    shown.forEach((series, at) => {
      const { x, ys: [y, high] } = paths[at];
      if (series.style === "band") {
        const rows = [...x.keys()].filter((row) => !isNaN(y[row] + high[row])), back = rows.toReversed();
        layers.areas.push({
          xs: [...rows, ...back].map((row) => x[row]), fill_color: series.color, fill_alpha: 0.15,
          ys: [...rows.map((row) => y[row]), ...back.map((row) => high[row])],
        });
      } else if (isCurve(series)) line(x, y, series.color, WIDTHS[series.style], series.style);
      for (const mark of this.marksOf(series, paths[at], at)) layers.marks.push(mark);
    });
    this.plot.draw(range, this.heights, layers);
    this.note.hidden = !paths.some((path) => path.lacking);
    this.note.textContent = this.note.hidden ? ""
      : "This page lacks some rows here. It keeps the extremes; close up, dots mark the rows it has.";
  }

  *marksOf(series, path, position) {
    const mark = (at, look) => ({
      x: series.x[at], y: this.heightOf(series, at), marker: series.shape || "circle",
      fill_color: series.color, line_color: series.color, line_width: 0.5, ...look,
    });
    if (series.style in MARKS) {
      const look = MARKS[series.style];
      for (const at of series.x.keys()) yield mark(at, { ...look, size: look.size * series.size });
    } else if (isCurve(series)) {
      for (const at of path.dots) yield mark(at, { marker: "circle", size: 3.2 });
      if (!(this.spec.shapes && series.shape && series.sorted && this.spec.link)) return;
      const [start, stop] = this.range, offset = (0.2 + 0.382 * position) % 1;
      for (let place = offset; place < SHAPES_ON_A_CURVE; place++) {
        const at = search(series.x, start + (stop - start) * place / SHAPES_ON_A_CURVE);
        if (at < series.x.length) yield mark(at, { size: series.shape === "square" ? 5.5 : 7 });
      }
    }
  }

  // A point without a value stands along the top.
  heightOf(series, at) {
    const [bottom, top] = this.heights, y = series.ys[0][at];
    return y === Infinity ? top - 0.04 * (this.spec.logY ? top : top - bottom) : y;
  }

  // The vertical axis follows the window. Close up, a limit that is far away does not stretch it.
  heightsFor(values) {
    const { limits, yRange, yNames, logY } = this.spec;
    let [low, high] = ends(values.filter((value) => !logY || value > 0));
    if (yRange && !this.zoomed) return yRange;
    if (yRange && low < yRange[1] && high > yRange[0]) {
      [low, high] = [Math.max(low, yRange[0]), Math.min(high, yRange[1])];
    }
    const near = limits.filter((y) => !this.zoomed || (y > 2 * low - high && y < 2 * high - low));
    const heights = padded(ends([low, high, ...near, ...yNames.map(([y]) => y)]), 0.07, logY);
    const hasTop = this.shown.some((one) => !isCurve(one) && one.ys[0].includes(Infinity));
    return hasTop && !logY ? [heights[0], heights[1] + 0.1 * (heights[1] - heights[0])] : heights;
  }

  picture() {
    const groups = [...this.groups.values()].filter((one) => this.shown.some((x) => x.group === one.label));
    return withHeadings(this.plot.canvas, this.area.clientWidth, this.title,
      [...groups, ...this.spec.legend], this.note.textContent);
  }

  save() {
    element("a", { href: this.picture().toDataURL(), download: `${this.spec.title}.png` }).click();
  }

  // A browser prints at once, with no time to draw at the paper's width. So a copy is scaled.
  copyForPaper() {
    this.figure.querySelector(".paper")?.remove();
    if (this.plot?.view && this.area.clientWidth) {
      this.area.parentNode.before(Object.assign(this.plot.canvas, { className: "paper", style: "" }));
    }
  }
}

function padded([low, high], share, log) {
  if (!(low <= high)) return log ? [1, 10] : [0, 1];
  if (log) return padded([Math.log(low), Math.log(high)], share).map(Math.exp);
  const margin = high - low > 1e-12 * Math.abs(high) ? share * (high - low) : 0.05 * Math.abs(high) || 1;
  return [low - margin, high + margin];
}

// Draws the charts that can be seen, one after the other and the nearest first.
async function startCharts() {
  const [specs] = await Promise.all([jsonOf(document.querySelector("script.charts")), loadLibrary()]);
  const read = arrayReader(document.querySelector("script.numbers"));
  document.querySelectorAll("figure.chart").forEach((figure, at) =>
    charts.push(new Chart(figure, specs[at], read)));
  document.querySelectorAll(".plots nav").forEach(equipBar);
  const drawWaiting = async () => {
    const distance = ({ figure }) => Math.abs(figure.getBoundingClientRect().top);
    for (;;) {
      const waiting = charts.filter((chart) => !chart.plot && chart.area.clientWidth);
      if (!waiting.length) break;
      await waiting.sort((a, b) => distance(a) - distance(b))[0].mount();
      await new Promise((resolve) => setTimeout(resolve)); // The page stays alive meanwhile.
    }
  };
  let drawing = drawWaiting();
  const appearing = new ResizeObserver(() => { drawing = drawing.then(drawWaiting); });
  for (const chart of charts) appearing.observe(chart.area);
  addEventListener("beforeprint", () => charts.forEach((chart) => chart.copyForPaper()));
  addEventListener("keydown", (event) => {
    if (event.key !== "p" || !(event.ctrlKey || event.metaKey) || event.shiftKey) return;
    event.preventDefault(); // The browser would not wait for the plots.
    drawing.then(() => print());
  });
  await drawing;
}
