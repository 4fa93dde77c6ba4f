// Chooses, from a curve's rows, the points to draw in a window of its horizontal axis.

const DASHES = { solid: [], dashed: [6, 3], dotted: [2, 3], dashdot: [7, 3, 2, 3] };
const isCurve = (series) => series.style in DASHES;

// The first position whose value is not below `wanted`.
function search(values, wanted) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The positions in a window, from `first` up to `end`, and those with one more on each side.
function windowOf({ x, sorted }, [start, stop]) {
  if (!sorted) return { first: 0, end: x.length, before: 0, after: x.length };
  const first = search(x, start);
  let end = search(x, stop);
  while (x[end] === stop) end++;
  return { first, end, before: Math.max(first - 1, 0), after: Math.min(end + 1, x.length) };
}

// The first, lowest, highest and last row of each pixel, which draw the same picture as all rows.
function telling({ x, ys, sorted }, { before, after }, [start, stop], pixels) {
  const found = [], scale = pixels / (stop - start);
  const few = !sorted || after - before <= 4 * pixels;
  for (let first = before, end; first < after; first = end) {
    const edge = start + (Math.floor((x[first] - start) * scale) + 1) / scale;
    end = few ? first + 1 : Math.min(Math.max(search(x, edge), first + 1), after);
    const chosen = [first, end - 1];
    for (const y of few ? [] : ys) {
      let low = first, high = first, gap = first;
      for (let at = first; at < end; at++) {
        if (y[at] !== y[at]) gap = at;
        else if (!(y[at] >= y[low])) low = at;
        if (y[at] === y[at] && !(y[at] <= y[high])) high = at;
      }
      chosen.push(low, high, gap);
    }
    found.push(...new Set(chosen.sort((a, b) => a - b)));
  }
  return found;
}

// The path of a curve or a band. Where the page lacks rows, and that could be seen, the path has a
// gap: a line across it would show a change before it happened. `dots` are the rows to mark.
function pathOf(series, range, pixels, isZoomed) {
  const { x, ys, kept, held } = series, span = windowOf(series, range);
  const perPixel = (range[1] - range[0]) / pixels;
  const isCoarse = kept && isZoomed && (x.at(-1) - x[0]) / series.buckets > 2 * perPixel;
  const isSparse = isZoomed && span.end - span.first < pixels / 8;
  const path = { x: [], ys: ys.map(() => []), dots: [], lacking: 0 };
  const add = (at, from) => {
    path.x.push(x[at]);
    ys.forEach((y, index) => path.ys[index].push(Number.isFinite(y[from]) ? y[from] : NaN));
  };
  const jumps = new Set(series.jumps);
  let last;
  for (const at of telling(series, span, range, pixels)) {
    const isGap = isCoarse && at - last === 1 && kept[at] - kept[last] > 1 &&
      x[at] - x[last] > 2 * perPixel;
    if (isGap && ys.length === 1) {
      add(at, -1);
      path.dots.push(last, at);
    } else if (last !== undefined && (held || jumps.has(x[at]))) add(at, last);
    if (isSparse) path.dots.push(at);
    add(at, last = at);
  }
  if (kept && span.after > span.before && x[0] <= range[1] && x.at(-1) >= range[0]) {
    path.lacking = kept[span.after - 1] - kept[span.before] - (span.after - 1 - span.before);
  }
  return path;
}

// The lowest and the highest value that a path has in a window, with where it crosses the edges.
function extent(x, y, [start, stop], joined) {
  const inside = y.filter((_, at) => x[at] >= start && x[at] <= stop);
  for (const edge of joined ? [start, stop] : []) {
    const at = search(x, edge), share = (edge - x[at - 1]) / (x[at] - x[at - 1]);
    inside.push(y[at - 1] + share * (y[at] - y[at - 1]));
  }
  return ends(inside);
}

function ends(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return [low, high];
}
