// Fits a table to its room without hiding a column: in parts, each of which repeats the names.

// `build(columns, stacked)` makes a table of some number columns. If it is `stacked`, the names of
// each row stand on a line of their own above its numbers.
function fitted(holder, labels, count, build) {
  const numbers = Array.from({ length: count - labels }, (_, at) => labels + at);
  const whole = build(numbers, false), room = holder.clientWidth;
  holder.replaceChildren(whole);
  if (!room || whole.offsetWidth <= room) return;

  const widths = [...whole.tHead.rows[0].cells].map((cell) => cell.offsetWidth + 1);
  const sum = (columns) => columns.reduce((total, column) => total + widths[column], 0);
  const names = sum([...widths.keys()].slice(0, labels));
  const widest = Math.max(...numbers.map((column) => widths[column]));
  const stacked = names > 0.45 * room || names + widest > room;
  const parts = [[]];
  for (const column of numbers) {
    const part = parts.at(-1);
    if (part.length && sum([...part, column]) + (stacked ? 0 : names) > room) parts.push([column]);
    else part.push(column);
  }
  holder.replaceChildren(...parts.map((part) => build(part, numbers.length > 0 && stacked)));
  for (const table of holder.children) table.classList.toggle("tight", table.offsetWidth > room);
}

// Text that may break after the marks inside a long name.
function breakable(text) {
  return text.split(/(?<=[a-z][_./])(?=[a-z])/i).flatMap((piece, at) =>
    at ? [element("wbr"), piece] : [piece]);
}
