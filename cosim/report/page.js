// Draws each chart from the JSON beside it, links the zoom, and lets the legend hide curves.
"use strict";

const FAINT = "#6b7280", RULE = "#e5e7eb", AXIS = "#c3c8d0";
const CONFIG = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  doubleClick: "autosize",
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]],
};

function layout(plot) {
  const across = (y) => ({
    type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y,
    line: { color: plot.limitColor, width: 1.2, dash: "6px,3px" },
  });
  // Room above and below the limits, so that none lies on the frame.
  const include = plot.limits.flatMap((y) => [0.98 * y, 1.02 * y]);
  const upright = (x) => ({
    type: "line", yref: "paper", y0: 0, y1: 1, x0: x, x1: x, layer: "below",
    line: { color: AXIS, width: 1 },
  });
  const names = plot.xNames.length
    ? { tickvals: plot.xNames.map((_, index) => index), ticktext: plot.xNames }
    : {};
  const levels = plot.yNames.length
    ? { tickvals: plot.yNames.map(([y]) => y), ticktext: plot.yNames.map(([, name]) => name) }
    : {};
  const axis = { zeroline: false, automargin: true, exponentformat: "e", minexponent: 6 };
  return {
    margin: { l: 52, r: 18, t: 6, b: 42 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: FAINT },
    showlegend: false,
    hovermode: plot.link ? "x unified" : "closest",
    hoverlabel: { namelength: -1, bgcolor: "white", bordercolor: RULE, font: { color: "#1f2937" } },
    xaxis: {
      ...axis, ...names, title: { text: plot.xLabel, standoff: 6, font: { size: 12 } },
      showgrid: false, linecolor: AXIS, ticks: "outside", tickcolor: AXIS,
      spikethickness: 1, spikecolor: FAINT,
    },
    yaxis: {
      ...axis, ...levels, gridcolor: RULE, hoverformat: ".5~g", ticklabelstandoff: 6, nticks: 7,
      autorangeoptions: plot.yRange
        ? { minallowed: plot.yRange[0], maxallowed: plot.yRange[1] }
        : { include: include.length ? include : undefined },
    },
    shapes: [...plot.limits.map(across), ...plot.events.map(upright)],
  };
}

const drawn = [];
let following = false;

async function follow(leader, change) {
  const moved = Object.keys(change).some((key) => key.startsWith("xaxis."));
  if (following || !moved) return;
  following = true;
  const { autorange, range } = leader.layout.xaxis;
  const update = autorange
    ? { "xaxis.autorange": true, "yaxis.autorange": true }
    : { "xaxis.range": [...range] };
  const others = drawn.filter((area) => area !== leader && area.link === leader.link);
  await Promise.all(others.map((area) => Plotly.relayout(area, { ...update })));
  following = false;
}

function toggle(button) {
  const visible = button.getAttribute("aria-pressed") !== "true";
  button.setAttribute("aria-pressed", visible);
  for (const area of drawn.filter((area) => button.closest(".plots").contains(area))) {
    const chosen = area.data.flatMap((trace, index) =>
      trace.legendgroup === button.dataset.group ? [index] : []);
    if (chosen.length) Plotly.restyle(area, { visible }, chosen);
  }
}

async function drawAll() {
  for (const figure of document.querySelectorAll("figure.chart")) {
    const plot = JSON.parse(figure.querySelector("script").textContent);
    const area = figure.querySelector("div");
    await Plotly.newPlot(area, plot.traces, layout(plot), CONFIG);
    area.link = plot.link;
    if (plot.link) area.on("plotly_relayout", (change) => follow(area, change));
    drawn.push(area);
    await new Promise((resolve) => setTimeout(resolve)); // The page stays alive meanwhile.
  }
  for (const button of document.querySelectorAll(".plots nav button")) {
    button.addEventListener("click", () => toggle(button));
  }
  document.body.dataset.drawn = drawn.length;
}

drawAll();
