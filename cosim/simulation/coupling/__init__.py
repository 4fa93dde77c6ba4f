"""Steps the plants whose inputs move within a step, to a tolerance.

To the engine they are one plant, the `Coupler`. Between two instants it takes as many steps as it
needs. In each, an input is held at the mean that its last samples predict, which is of second
order and asks nothing of an FMU.

- `network` finds what is coupled; `signals` predicts, and `members` calls the FMUs.
- `feedthrough` passes the end of a step on to the outputs that follow an input at once.
- `pace` chooses each step from the misses of those predictions, and `switches` closes in on jumps.
- `events` ends a step at each event that a plant tells of, and `edges` at those of formulas.
- `kinks` finds the thresholds inside plants, and `thresholds` closes in on those in a repeat.
- `estimate` judges the error from within a run. Where that is not clearly small enough,
  `refinement` has the run repeated with shorter steps until two runs agree.
"""
