// Zooming: by dragging with a mouse, or by the bar above the charts. A swipe only scrolls.

function watchDragging(chart) {
  const { cover } = chart, band = element("div", { className: "selection", hidden: true });
  let from = null;
  cover.append(band);
  cover.addEventListener("pointerdown", (event) => {
    chart.wasDragged = false;
    if (event.pointerType === "touch" || event.button) return;
    from = event.offsetX;
    cover.setPointerCapture(event.pointerId);
  });
  cover.addEventListener("pointermove", ({ offsetX }) => {
    if (from === null) return;
    band.hidden = false;
    band.style.left = `${Math.min(from, offsetX)}px`;
    band.style.width = `${Math.abs(offsetX - from)}px`;
  });
  cover.addEventListener("pointerup", ({ offsetX }) => {
    chart.wasDragged = from !== null && Math.abs(offsetX - from) > 3;
    if (chart.wasDragged) zoom(chart, [from, offsetX].map((px) => chart.plot.scales.x.invert(px)));
    [from, band.hidden] = [null, true];
  });
  cover.addEventListener("dblclick", () => zoom(chart, null));
}

// Charts with the same link follow. Without a range, they show everything again.
function zoom(leader, range) {
  const { link } = leader.spec, linked = charts.filter((one) => one === leader || (link && one.spec.link === link));
  if (range) {
    const [start, stop] = ends(range), [first, last] = reach(leader);
    range = [Math.max(start, first), Math.min(stop, last)];
    if (!(range[1] - range[0] > 1e-12 * Math.abs(range[0]))) return;
    if (start <= first && stop >= last) range = null;
  }
  for (const chart of linked) {
    chart.zoomed = range;
    chart.update();
  }
  document.dispatchEvent(new Event("zoomed"));
}

// How far a chart can be zoomed or moved: as far as those beside it that follow it have data.
function reach({ figure, spec, whole }) {
  const beside = charts.filter((one) => spec.link && one.spec.link === spec.link && one.figure.parentNode === figure.parentNode);
  return ends([whole, ...beside.map((one) => one.whole)].flatMap((one) => one ?? []));
}

// The legend that a set of charts shares, and the controls of their zoom.
function equipBar(bar) {
  const own = charts.filter((chart) => bar.parentNode.contains(chart.figure)), [first] = own;
  for (const button of bar.querySelectorAll("button")) {
    const entry = { ...button.dataset, label: button.textContent };
    button.prepend(swatch(entry));
    button.title = "Hide or show";
    for (const chart of own) chart.groups.set(entry.label, entry);
    button.onclick = () => {
      entry.hidden = !entry.hidden;
      button.ariaPressed = !entry.hidden;
      for (const chart of own) chart.update();
    };
  }
  const tools = element("span", { className: "tools" });
  const button = (text, title, onclick) => element("button", { title, ariaLabel: title, onclick }, text);
  const reset = button("Reset", "Reset the zoom", () => own.forEach((chart) => chart.zoomed && zoom(chart, null)));
  bar.append(tools);
  tools.append(element("i", {}, "Drag to zoom"));
  if (first.spec.link && own.every((chart) => chart.spec.link === first.spec.link)) {
    const move = (shift, factor) => () => {
      const [start, stop] = first.range, [least, most] = reach(first), half = factor * (stop - start) / 2;
      const middle = Math.min(Math.max(start + (0.5 + shift) * (stop - start), least + half), most - half);
      zoom(first, [middle - half, middle + half]);
    };
    const seconds = (text) => text.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
    const inputs = ["from", "to"].map((name, side) => element("input", {
      ariaLabel: `Zoom ${name}`, placeholder: name, title: "Seconds, or h:mm:ss",
      onchange: ({ target }) => {
        const whole = reach(first), range = inputs.map(({ value }, at) => (value ? seconds(value) : whole[at]));
        const isValid = Math.max(range[0], whole[0]) < Math.min(range[1], whole[1]);
        for (const input of inputs) input.ariaInvalid = !isValid;
        if (isValid) zoom(first, range);
        if (isValid && range[side] > whole[1]) target.value = digits(whole[1], 7);
      },
    }));
    document.addEventListener("zoomed", () => inputs.forEach((input, side) => {
      input.ariaInvalid = false;
      if (input !== document.activeElement) input.value = first.zoomed ? digits(first.zoomed[side], 7) : "";
    }));
    tools.append(...inputs, button("‹", "Earlier", move(-0.4, 1)), button("›", "Later", move(0.4, 1)),
      button("+", "Zoom in", move(0, 0.4)), button("−", "Zoom out", move(0, 2.5)));
  }
  tools.append(reset);
}
