// What the pointer rests on. Only values of real rows are given, each with its own time.

const NEAR = 14; // pixels

function digits(value, most = 6) {
  return String(Number(value.toPrecision(most)));
}

function clock(seconds) {
  const two = (number) => (number < 10 ? "0" : "") + digits(number, 8);
  const rest = Number((seconds % 60).toFixed(6));
  return `${Math.floor(seconds / 3600)}:${two(Math.floor(seconds / 60) % 60)}:${two(rest)}`;
}

function placeText(spec, x) {
  if (spec.xNames.length) return spec.xNames[Math.round(x)];
  const [, name, unit] = /^(.*?)(?: \[(.*)\])?$/s.exec(spec.xLabel);
  if (spec.clock) return `${digits(x, 12)} s (${clock(x)})`;
  return `${name === "time" ? "" : `${name} = `}${digits(x, 12)} ${unit ?? ""}`.trim();
}

function valueText(spec, series, at) {
  const [y] = series.ys, named = spec.yNames.find(([value]) => value === y[at]);
  if (!Number.isFinite(y[at])) return "no value";
  const unit = series.style === "tiles" ? "" : spec.unit;
  return named?.[1] ?? `${digits(y[at], y instanceof Float64Array || Number.isInteger(y[at]) ? 10 : 6)} ${unit}`.trim();
}

function nearestRow({ x }, wanted) {
  const after = Math.min(search(x, wanted), x.length - 1);
  return after && wanted - x[after - 1] < x[after] - wanted ? after - 1 : after;
}

// The row that is nearest to the pointer, on each curve that reaches that far, and the marks there.
function alongCurves(chart, px) {
  const { spec, range } = chart, scale = chart.plot.scales.x, wanted = scale.invert(px);
  const distance = (x) => Math.abs(scale.compute(x) - px);
  const curves = chart.shown.filter((one) => isCurve(one) && one.sorted && one.x.length);
  const [time] = curves.map((one) => one.x[nearestRow(one, wanted)])
    .filter((x) => x >= range[0] && x <= range[1]).sort((a, b) => distance(a) - distance(b));
  if (time === undefined) return null;
  const entries = curves.filter(({ x }) => x[0] <= time && time <= x.at(-1)).flatMap((series) => {
    const at = nearestRow(series, time), own = series.x[at];
    if (Number.isNaN(series.ys[0][at])) return [];
    const elsewhere = own === time ? "" : ` at ${placeText(spec, own)}`;
    return [{ series, text: valueText(spec, series, at) + elsewhere }];
  });
  for (const series of chart.shown.filter((one) => !isCurve(one) && one.style !== "band")) {
    const at = series.x.findIndex((x) => distance(x) < NEAR / 2);
    if (at >= 0) entries.push({ series, text: `at ${placeText(spec, series.x[at])}`, name: series.names[at] });
  }
  return { x: time, heading: placeText(spec, time), entries };
}

function nearestPoint(chart, px, py) {
  const { x, y } = chart.plot.scales;
  let best = null, least = NEAR * 2;
  for (const series of chart.shown.filter((one) => one.style !== "band")) {
    series.x.forEach((place, at) => {
      const height = y.compute(chart.heightOf(series, at));
      const distance = Math.hypot(x.compute(place) - px, height - py) + isCurve(series);
      if (distance < least) [best, least] = [{ series, at }, distance];
    });
  }
  if (!best) return null;
  const { series, at } = best, place = placeText(chart.spec, series.x[at]), name = series.names[at];
  const entries = series.style === "tiles" ? [] : [{ series, text: valueText(chart.spec, series, at) }];
  return { x: series.x[at], heading: name ?? place, detail: name && place, entries, run: series.rows[at] };
}

function watchPointer(chart) {
  const box = element("div", { className: "hover", hidden: true });
  const cursor = element("div", { className: "cursor", hidden: true });
  chart.cover.append(cursor);
  chart.figure.append(box);
  const find = ({ offsetX, offsetY }) =>
    chart.spec.link ? alongCurves(chart, offsetX) : nearestPoint(chart, offsetX, offsetY);
  let shownAt;
  const hide = () => { box.hidden = cursor.hidden = true; };
  const show = (event) => {
    const found = find(event);
    if (!found) return hide();
    box.replaceChildren(element("b", {}, found.heading));
    if (found.detail) box.append(element("div", {}, found.detail));
    for (const { series, text, name } of found.entries) {
      const label = name ?? ([series.group, series.label].filter(Boolean).join(" ") || chart.spec.title);
      box.append(element("div", {}, swatch(series), element("span", {}, label), element("output", {}, text)));
    }
    box.hidden = cursor.hidden = false;
    shownAt = scrollY;
    cursor.style.left = `${chart.plot.scales.x.compute(found.x)}px`;
    const { clientWidth, clientHeight } = document.documentElement, { clientX, clientY } = event;
    const left = clientX + 16 + box.offsetWidth < clientWidth ? clientX + 16 : clientX - 16 - box.offsetWidth;
    box.style.left = `${Math.max(4, left)}px`;
    box.style.top = `${Math.max(4, Math.min(clientY + 12, clientHeight - box.offsetHeight - 4))}px`;
  };
  chart.cover.addEventListener("pointermove", show);
  chart.cover.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || hide());
  chart.cover.addEventListener("click", (event) => {
    const run = chart.wasDragged ? undefined : find(event)?.run;
    if (run === undefined) show(event);
    else document.dispatchEvent(new CustomEvent("openrun", { detail: run }));
  });
  addEventListener("scroll", () => scrollY === shownAt || hide(), { passive: true });
}
