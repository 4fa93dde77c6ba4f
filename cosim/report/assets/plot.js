// Axes and marks, drawn by BokehJS. No other script knows that library.

const CLOCK_TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

async function loadLibrary() {
  const text = await inflated(bytesOf(document.querySelector("script.library"))).text();
  document.head.append(element("script", { text }));
  Bokeh.set_log_level("warn");
}

const model = (name, properties) => new (Bokeh.Models.get(name))(properties);
const fields = (...names) => Object.fromEntries(names.map((name) => [name, { field: name }]));

// Round numbers on a logarithmic axis: the sparsest kind of which there are at least three.
function logTicks(low, high) {
  const decades = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) decades.push(power);
  const within = (leads) => decades.flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`)))
    .filter((tick) => tick >= low && tick <= high);
  return [[1], [1, 2, 5], [1, 2, 3, 4, 5, 6, 7, 8, 9]].map(within).find((ticks) => ticks.length >= 3) ??
    [0.1, 0.5, 0.9].map((share) => Number((low + share * (high - low)).toPrecision(4)));
}

class Plot {
  constructor(spec, area) {
    const scale = (log) => model(log ? "LogScale" : "LinearScale");
    const range = () => model("Range1d", { start: 1, end: 2 });
    Object.assign(this, { spec, area });
    this.plot = model("Plot", {
      sizing_mode: "stretch_both", toolbar_location: null, outline_line_color: null,
      min_border_left: 54, min_border_right: 22, min_border_top: 8, lod_threshold: null,
      x_range: range(), y_range: range(), x_scale: scale(spec.logX), y_scale: scale(spec.logY),
    });
    this.xAxis = this.axis("below", spec.logX, spec.xNames.entries(), { axis_label: spec.xLabel });
    this.yAxis = this.axis("left", spec.logY, spec.yNames, {
      axis_line_color: null, major_tick_line_color: null,
    });
    if (spec.clock) {
      this.xAxis.ticker = model("SingleIntervalTicker", { interval: 3600, num_minor_ticks: 0 });
      this.xAxis.formatter = model("NumeralTickFormatter", { format: "00:00:00" });
    }
    this.plot.add_layout(model("Grid", { dimension: 1, axis: this.yAxis, grid_line_color: RULE }));
    const layer = (glyph, look) => {
      const source = model("ColumnDataSource", { data: {} });
      for (const { field } of Object.values(look).filter((one) => one?.field)) source.data[field] = [];
      this.plot.add_glyph(model(glyph, look), source);
      return source;
    };
    this.layers = {
      areas: layer("Patches", { ...fields("xs", "ys", "fill_color", "fill_alpha"), line_color: null }),
      lines: layer("MultiLine", { ...fields("xs", "ys", "line_color", "line_width", "line_dash"), line_join: "round" }),
      marks: layer("Scatter", fields("x", "y", "marker", "size", "fill_color", "line_color", "line_width")),
    };
  }

  axis(side, log, names, look) {
    const font = getComputedStyle(document.body).fontFamily;
    const axis = model(log ? "LogAxis" : "LinearAxis", {
      axis_line_color: AXIS, major_tick_line_color: AXIS, minor_tick_line_color: null, major_tick_in: 0,
      major_label_text_color: FAINT, major_label_text_font: font, major_label_text_font_size: "12px",
      axis_label_text_color: FAINT, axis_label_text_font: font, axis_label_text_font_size: "12px",
      axis_label_text_font_style: "normal", axis_label_standoff: 3,
      major_label_policy: model("NoOverlap"), ...look,
    });
    if (look.axis_label) axis.axis_label = model("PlainText", { text: look.axis_label });
    const most = Math.max(8, this.area.clientWidth / 8 / (side === "left" ? 4 : this.spec.xNames.length + 1));
    const short = (text) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
    names = new Map([...names].map(([at, text]) => [at, model("PlainText", { text: short(text) })]));
    if (names.size) {
      axis.ticker = model("FixedTicker", { ticks: [...names.keys()] });
      axis.major_label_overrides = names;
    } else {
      axis.ticker = log ? model("FixedTicker") : model("BasicTicker", { desired_num_ticks: side === "left" ? Math.round(this.area.clientHeight / 50) : 6 });
      axis.formatter = model("BasicTickFormatter", { power_limit_high: 7, power_limit_low: -4 });
    }
    this.plot.add_layout(axis, side);
    return axis;
  }

  async mount() {
    const { Document } = Bokeh.require("document");
    const views = await Bokeh.embed.add_document_standalone(new Document({ roots: [this.plot] }), this.area);
    this.view = views.get_one(this.plot);
    await this.view.ready;
  }

  // `layers` has a list of areas, one of lines and one of marks.
  draw([left, right], [bottom, top], layers) {
    if (this.spec.clock) {
      const least = (right - left) * 85 / this.area.clientWidth;
      this.xAxis.ticker.interval = CLOCK_TICKS.find((one) => one >= least) ?? 86400 * Math.ceil(least / 86400);
    }
    if (this.spec.logX) this.xAxis.ticker.ticks = logTicks(left, right);
    if (this.spec.logY) this.yAxis.ticker.ticks = logTicks(bottom, top);
    this.plot.x_range.setv({ start: left, end: right });
    this.plot.y_range.setv({ start: bottom, end: top });
    for (const [name, source] of Object.entries(this.layers)) {
      source.data = Object.fromEntries(Object.keys(source.data).map((field) =>
        [field, layers[name].map((one) => one[field])]));
    }
  }

  // From values to pixels within the area, and back.
  get scales() {
    return { x: this.view.frame.x_scale, y: this.view.frame.y_scale };
  }

  get canvas() {
    return this.view.export("png").canvas;
  }
}
