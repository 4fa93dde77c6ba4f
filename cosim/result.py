"""What `cosim.run` gives: an outcome that can show and write itself."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cosim.outcome import Outcome, Run

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Result", "Run"]


class Result(Outcome):
    """The runs of a scenario, with their table and their files."""

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each run: controller, case, status and metrics. Units are in ``attrs``."""
        import pandas as pd

        from cosim.report import sweep

        columns = sweep.tidy(self)
        table = pd.DataFrame({name: column.values for name, column in columns.items()})
        table.attrs["units"] = sweep.units(columns)
        return table

    def write(self, folder: str | Path) -> list[Path]:
        """Write the files that `cosim run` writes, and give their paths."""
        from cosim.report.files import Files

        return Files(self).write(Path(folder))

    def _repr_html_(self) -> str:
        from cosim.report import overview

        return overview.for_notebook(self)
