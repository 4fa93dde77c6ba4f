"""What `cosim.calibrate` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from cosim.studies.calibration import showing
from cosim.studies.calibration.findings import Findings
from cosim.studies.study import Study


@dataclass(frozen=True, kw_only=True)
class Calibration(Study, Findings):
    """The values that fit the measurements, how sure they are, and how well they do."""

    kind = "calibrate"

    @property
    def status(self) -> int:
        """3 if a measurement has no run to compare with, and 1 if the fit is not to be trusted."""
        return 3 if self.failures else int(self.verdict not in ("converged", "compared"))

    def summary(self) -> str:
        """The verdict, the parameters and the scores."""
        return showing.summary(self, self.space, self.runs)

    def page(self) -> str:
        """Those, with measured against before and after, and the residuals."""
        from cosim.studies.calibration.page import page_of

        return page_of(self, self.space, self.runs, self.best.name, self.all_notes, self.what_ran())

    def facts(self) -> dict[str, Any]:
        """The verdict, the intervals and the scores."""
        doubts = {
            path: {"cause": one.doubt, "partners": one.partners}
            for path, one in self.estimates.items()
            if one.doubt
        }
        return {
            "verdict": self.verdict,
            "intervals": self.intervals,
            "doubts": doubts,
            "signals": {one.signal: one.unit for one in self.comparisons},
            "scores": _plain(self.scores),
            "held_out": _plain(self.held_out),
            "measurements": {name: _plain(its) for name, its in self.measurements.items()},
            "failures": self.failures,
        }


def _plain(scores: Mapping[str, Any]) -> dict[str, Any]:
    return {signal: asdict(one) for signal, one in scores.items()}
