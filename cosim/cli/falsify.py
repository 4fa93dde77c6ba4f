"""`cosim falsify`."""

from typing import TYPE_CHECKING, Any

from cosim.cli.studying import objective_options, study_command

if TYPE_CHECKING:
    from cosim.studies.study import Study


@study_command("falsify")
@objective_options
def command(scenarios: Any, **given: Any) -> "Study":
    """Search for the worst case: the least margin of the requirements, or a metric's extreme."""
    from cosim.studies.falsification import falsify

    return falsify(scenarios, **given)
