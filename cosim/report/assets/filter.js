// Reads a table's cells as quantities, and what was typed into its filter as tests of its rows.

const NUMBER = String.raw`[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const QUANTITY = new RegExp(String.raw`^±?(${NUMBER})(?: (?!met$|missed$)(\S+)|$| )`, "i");
const BOUND = /([^\s<>=]+)\s*(<=|>=|<|>|=)\s*([^\s<>=]+)(?:\s+([^\s<>=]+)(?![^\s<>=]|\s*[<>=]))?/g;

class FilterError extends Error {}

// Its dimension, factor and offset. One that is not known matches only itself.
function unitOf(spelling) {
  const [, above, below] = /^([^/]+)\/([^/]+)$/.exec(spelling) ?? [];
  if (!above) return UNITS.get(spelling.normalize("NFKC")) ?? [`?${spelling}`, 1, 0];
  const [first, second] = [above, below].map(unitOf);
  return [`${first[0]}/${second[0]}`, first[1] / second[1], 0];
}

function inSI(number, unit) {
  const [, factor, offset] = unitOf(unit);
  return Number((number * factor + offset).toPrecision(14));
}

// A cell in SI, and its unit. "not settled" is beyond all numbers, and other words have none.
function quantity(cell, title) {
  if (cell.quantity) return cell.quantity;
  const [, number, own] = QUANTITY.exec(cell.text.replace(/(?<=\d),(?=\d{3})/g, "")) ?? [];
  const unit = /\[(.*)\]$/.exec(title.text)?.[1] ?? own ?? "";
  const never = /^not (settled|reached)$/.test(cell.text) && cell.kind.includes("number");
  return cell.quantity = { value: never ? Infinity : inSI(Number(number), unit), unit };
}

// Throws a `FilterError` rather than leave the reader with no rows for a slip of the hand.
function testsOf(text, header, rows) {
  const tests = [], holds = (row, word) => row.some((cell) => cell.text.toLowerCase().includes(word));
  const words = text.replaceAll("−", "-").replace(BOUND, (_, name, sign, wanted, next = "") => {
    const column = columnOf(name, header), valueOf = (row) => quantity(row[column], header[column]);
    const [, number, joined] = new RegExp(String.raw`^(${NUMBER})([^\d.,].*)?$`, "i").exec(wanted) ?? [];
    const numbers = rows.map(valueOf).filter(({ value }) => !isNaN(value));
    if (sign === "=" && !(number && numbers.length)) {
      tests.push(known(wanted, (row) => row[column].text.toLowerCase() === wanted.toLowerCase()));
      return next;
    }
    if (!number) throw new FilterError(`“${wanted}” is no number; write one as in 1500.5`);
    if (!numbers.length) throw new FilterError(`${name} holds no numbers`);
    const units = [...new Set(numbers.map(({ unit }) => unit))];
    const isUnit = !joined && (units.includes(next) || !unitOf(next)[0].includes("?")) &&
      !rows.some((row) => row.some((cell) => cell.text === next));
    const limit = limitOf(name, Number(number), isUnit ? next : joined, units);
    tests.push((row) => {
      const { value } = valueOf(row);
      return { "<": value < limit, ">": value > limit }[sign[0]] || (sign.endsWith("=") && value === limit);
    });
    return isUnit ? "" : next;
  });
  function known(word, test) {
    if (rows.some(test)) return test;
    throw new FilterError(`no row has “${word}”; write words of the table, or a bound as in energy > 0.5`);
  }
  const rest = words.replace(new RegExp(String.raw`(?<!\S)${NUMBER} (\S+)`, "g"), (all, unit) => {
    if (unitOf(unit)[0].includes("?")) return all;
    tests.push(known(all, (row) => row.some((cell) => cell.text === all))); // 0 W is not in 200 W.
    return "";
  });
  for (const word of rest.split(/\s+/).filter(Boolean)) {
    tests.push(known(word, (row) => holds(row, word.toLowerCase())));
  }
  return tests;
}

// The column that has a name, or else the only one whose name holds it.
function columnOf(name, header) {
  const names = header.map((cell) => cell.text.split(" [")[0]), lower = name.toLowerCase();
  for (const fits of [(one) => one === name, (one) => one.toLowerCase() === lower, (one) => one.toLowerCase().includes(lower)]) {
    if (names.filter(fits).length === 1) return names.findIndex(fits);
  }
  throw new FilterError(`“${name}” is not one column; choose from ${names.filter(Boolean).join(", ")}`);
}

// A column may hold differences, so no bound crosses between scales such as K and °C.
function limitOf(name, number, typed, units) {
  const unit = typed || (units.length === 1 ? units[0] : ""), [dimension, , offset] = unitOf(unit);
  if (units.map(unitOf).every((own) => own[0] === dimension && own[2] === offset)) return inSI(number, unit);
  throw new FilterError(units.length > 1 ? `${name} mixes units (${units.join(", ")}); sort it instead`
    : `give the bound of ${name} ${units[0] ? `in ${units[0]}` : "without a unit"}`);
}
