// A table that sorts, filters, and fits its room.

const ROWS_AT_ONCE = 200, MOST_PRINTED = 2000, FEW_ROWS = 8;
const SHORT = 14; // characters that are never wrapped

class Table {
  constructor(box) {
    const source = box.querySelector("table");
    const read = (cell) => ({
      text: cell.textContent, kind: cell.className, hint: cell.title,
      shade: cell.style.getPropertyValue("--shade"), run: cell.dataset.opens,
      link: cell.querySelector("a")?.getAttribute("href"),
    });
    box.table = this;
    this.header = [...source.tHead.rows[0].cells].map(read);
    this.labels = this.header.filter((cell) => cell.kind.startsWith("label")).length;
    this.rows = [...source.tBodies[0].rows].map((row) =>
      Object.assign([...row.cells].map(read), { kind: row.className }));
    this.sorts = box.classList.contains("sortable");
    this.opens = box.classList.contains("opens");
    this.order = null;
    this.limit = this.sorts ? ROWS_AT_ONCE : Infinity;
    this.holder = element("div", { className: "parts" });
    this.filter = element("input", {
      type: "search", ariaLabel: "Filter the rows", oninput: () => this.update(),
      placeholder: "Filter: words, or as in energy > 0.5 kWh",
    });
    this.count = element("span", { role: "status" });
    this.more = element("button", { onclick: () => this.show(this.limit *= 5) }, "Show more rows");
    source.replaceWith(this.holder);
    if (this.sorts && this.rows.length > FEW_ROWS) {
      box.prepend(element("div", { className: "tools" }, this.filter, this.count));
      box.append(this.more);
    }
    this.update();
    this.ready = this.readRest(box.querySelector("script.rows"));
  }

  async readRest(script) {
    if (!script) return;
    for (const row of await jsonOf(script)) {
      this.rows.push(row.map((cell, at) => ({
        ...(typeof cell === "string" ? { text: cell } : cell),
        kind: `${this.header[at].kind} ${cell.tone ?? ""}${cell.worst ? " worst" : ""}`,
      })));
    }
    this.update();
  }

  update() {
    let tests = [];
    try {
      this.problem = "";
      tests = testsOf(this.filter.value, this.header, this.rows);
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      this.problem = `Not filtered: ${error.message}. `;
    }
    this.chosen = this.rows.filter((row) => tests.every((test) => test(row)));
    if (this.order) {
      const { column, sign } = this.order, collator = new Intl.Collator("en", { numeric: true });
      const keyed = this.chosen.map((row) => [row, quantity(row[column], this.header[column]).value, row[column].text]);
      keyed.sort(([, a, first], [, b, second]) =>
        isNaN(a) - isNaN(b) || sign * (a - b || collator.compare(first, second)));
      this.chosen = keyed.map(([row]) => row);
    }
    this.show();
  }

  show(limit = this.limit) {
    const rows = this.chosen.slice(0, limit), all = counted(this.rows.length);
    const matching = this.chosen.length < this.rows.length
      ? `${counted(this.chosen.length)} of ${all} rows match “${this.filter.value}”` : `${all} rows`;
    this.more.hidden = rows.length === this.chosen.length;
    this.filter.ariaInvalid = !!this.problem;
    this.count.className = this.problem ? "bad" : "";
    this.count.textContent = this.problem + matching +
      (this.more.hidden ? "" : `; the first ${counted(rows.length)} are shown`);
    this.width = this.holder.clientWidth;
    fitted(this.holder, this.labels, this.header.length, (numbers, stacked) =>
      this.build(rows, numbers, stacked));
  }

  build(rows, numbers, stacked) {
    const labels = [...this.header.keys()].slice(0, this.labels);
    const lines = (tag, make) => {
      if (!stacked) return [element("tr", {}, ...[...labels, ...numbers].map((at) => make(tag, at)))];
      const names = element(tag, { className: "label names", colSpan: numbers.length },
        ...labels.map((at) => make("span", at)));
      return [element("tr", {}, names), element("tr", {}, ...numbers.map((at) => make(tag, at)))];
    };
    const table = element("table", { className: stacked ? "stacked" : "" });
    if (numbers.length) table.style.maxWidth = `${260 * labels.length + 170 * numbers.length}px`;
    table.createTHead().append(...lines("th", (tag, at) => this.title(tag, at)));
    const body = table.createTBody();
    for (const row of rows) {
      for (const line of lines("td", (tag, at) => this.cell(tag, row, at))) {
        line.className = row.kind ?? "";
        if (this.opens) line.dataset.opens = row[0].text;
        body.append(line);
      }
    }
    return table;
  }

  title(tag, column) {
    const { text, kind } = this.header[column];
    const made = element(tag, { className: kind, scope: "col" }, ...breakable(text));
    if (!this.sorts) return made;
    const sign = this.order?.column === column ? this.order.sign : 0;
    if (sign) made.ariaSort = sign > 0 ? "ascending" : "descending";
    const onclick = () => {
      this.order = { column, sign: sign > 0 ? -1 : 1 };
      this.update();
      this.holder.querySelector("[aria-sort] button").focus({ preventScroll: true });
    };
    made.replaceChildren(element("button", { onclick, title: "Sort" }, ...made.childNodes));
    return made;
  }

  cell(tag, row, column) {
    const { text, kind, hint, shade, run, link } = row[column] ?? { text: "", kind: "" };
    const made = element(tag, { className: kind }, ...(text.length > SHORT && column < this.labels ? breakable(text) : [text]));
    if (column < this.labels && text.length <= SHORT) made.classList.add("short");
    if (hint) made.title = hint;
    if (shade) made.style.setProperty("--shade", shade);
    if (run != null) made.dataset.opens = run;
    if (run != null || (this.opens && !column)) made.replaceChildren(element("button", {}, text));
    if (link) made.replaceChildren(element("a", { href: link }, ...made.childNodes));
    return made;
  }

  describe(run) {
    const row = this.rows.find((one) => one[0].text === run) ?? [];
    return row.slice(1, this.labels).flatMap((cell, at) =>
      cell.text ? [`${this.header[at + 1].text} = ${cell.text}`] : []).join(", ");
  }
}
