// Legends, on the page and in a saved picture.

const INK = "#1f2937", FAINT = "#5b6472", RULE = "#e5e7eb", AXIS = "#8b93a1", ALARM = "#c81e1e";
const OUTLINES = {
  circle: "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  square: "M-3.2-3.2h6.4v6.4h-6.4z",
  diamond: "M0-5L3.6 0L0 5L-3.6 0z",
  triangle: "M0-4.6L4.4 3.2H-4.4z",
  star: "M0-5.5L1.3-1.7H5.2L2 .7L3.2 4.5L0 2.2L-3.2 4.5L-2 .7L-5.2-1.7H-1.3z",
  plus: "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z",
  hex: "M-4.4 0L-2.2-3.8h4.4L4.4 0L2.2 3.8h-4.4z",
  triangles: "M0 4.6L4.4-3.2H-4.4z",
  crosses: "M-3.5-3.5l7 7m0-7l-7 7",
  band: "M-12-5h24v10h-24z",
};

function paintSwatch(pen, x, y, { color, style, shape, size = 1 }) {
  pen.save();
  pen.translate(x, y);
  Object.assign(pen, { fillStyle: color, strokeStyle: color, lineWidth: 2 });
  const outline = (name) => new Path2D(OUTLINES[name]);
  if (style in DASHES) {
    pen.setLineDash(DASHES[style]);
    pen.stroke(new Path2D("M-12 0h24"));
    if (shape) pen.fill(outline(shape));
  } else if (style === "marks" || style === "crosses") {
    pen.stroke(outline(style === "marks" ? "circle" : style));
  } else {
    pen.globalAlpha = style === "band" ? 0.2 : 1;
    if (style === "tiles") pen.scale(1.2 * size, 1.2 * size);
    pen.fill(outline({ points: shape || "circle", tiles: "square" }[style] ?? style));
  }
  pen.restore();
}

function swatch(entry) {
  const canvas = element("canvas", { className: "swatch", width: 72, height: 42 });
  const pen = canvas.getContext("2d");
  pen.scale(3, 3);
  paintSwatch(pen, 12, 7, entry);
  return canvas;
}

// A plot under its title, its unit, its legend and its note, as one canvas.
function withHeadings(plot, width, title, entries, note) {
  const canvas = element("canvas"), pen = canvas.getContext("2d"), scale = plot.width / width;
  const family = getComputedStyle(document.body).fontFamily, words = [];
  let x = 14, y = 22;
  const write = (text, font, color, entry) => {
    pen.font = font = `${font} ${family}`;
    const length = pen.measureText(text).width + (entry ? 42 : 4);
    if (x > 14 && x + length > width) [x, y] = [14, y + 19];
    words.push({ text, font, color, entry, x, y });
    x += length;
  };
  const sentence = (text, ...look) => {
    for (const word of text.split(" ")) write(word, ...look);
    [x, y] = [14, y + 20];
  };
  sentence(title, "600 15px", INK);
  sentence(document.title, "12px", FAINT);
  if (note) sentence(note, "12px", FAINT);
  for (const entry of entries) write(entry.label, "12px", INK, entry);
  Object.assign(canvas, { width: plot.width, height: plot.height + (y + 10) * scale });
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(plot, 0, (y + 10) * scale);
  pen.scale(scale, scale);
  for (const { text, font, color, entry, x, y } of words) {
    if (entry) paintSwatch(pen, x + 12, y - 4, entry);
    Object.assign(pen, { font, fillStyle: color }).fillText(text, x + (entry ? 29 : 0), y);
  }
  return canvas;
}
