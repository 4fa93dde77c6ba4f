// Shows the curves of the run of a sweep that was clicked, and the command that runs it again.

function openRun(run, tables) {
  const box = document.querySelector(".runs");
  if (!box) return;
  const other = box.querySelector('[data-run="other"]');
  const pane = box.querySelector(`[data-run="${run}"]`) ?? other;
  for (const one of box.querySelectorAll("[data-run]")) one.hidden = one !== pane;
  for (const number of box.querySelectorAll("var")) number.textContent = run;
  const described = tables.findLast((table) => table.opens)?.describe(run);
  other.querySelector("h3").textContent = `Run ${run}${described ? `: ${described}` : ""}`;
}

function watchRuns(tables) {
  const open = (run) => {
    openRun(String(run), tables);
    document.querySelector(".runs").closest("section").scrollIntoView();
  };
  document.addEventListener("click", ({ target }) => {
    const run = target.closest("[data-opens]")?.dataset.opens;
    if (run !== undefined) open(run);
  });
  document.addEventListener("openrun", ({ detail }) => open(detail));
  const first = document.querySelector(".runs [data-run]")?.dataset.run;
  openRun(first && first !== "other" ? first : "0", tables);
}
