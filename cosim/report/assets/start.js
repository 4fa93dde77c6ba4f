// Brings the page to life: first its tables, then its charts. Prepares both for paper.

addEventListener("DOMContentLoaded", async () => {
  const tables = [...document.querySelectorAll(".cosim-table")].map((box) => new Table(box));
  const refit = () => tables.forEach((one) => one.width !== one.holder.clientWidth && one.show());
  addEventListener("resize", () => document.body.classList.contains("printing") || refit());
  document.addEventListener("toggle", refit, true);
  watchRuns(tables);
  document.addEventListener("click", refit);

  let closed = [];
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
  function setPrinting(printing) {
    if (printing) closed = [...document.querySelectorAll("details:not([open])")];
    for (const details of closed) details.open = printing;
    document.body.classList.toggle("printing", printing);
    for (const table of tables) table.show(printing && table.sorts ? Math.max(table.limit, MOST_PRINTED) : table.limit);
  }

  await Promise.all(tables.map((table) => table.ready));
  if (document.querySelector("script.library")) {
    await new Promise((resolve) => setTimeout(resolve, 20)); // The tables are painted first.
    await startCharts();
  }
  document.body.dataset.drawn = document.querySelectorAll("figure.chart").length;
});
