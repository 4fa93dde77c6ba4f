"""`cosim tune`."""

from typing import TYPE_CHECKING, Any

import click

from cosim.cli.studying import objective_options, study_command

if TYPE_CHECKING:
    from cosim.studies.study import Study


@study_command("tune")
@objective_options
@click.option(
    "--combine",
    type=click.Choice(["worst", "mean"]),
    default="worst",
    help="How the runs of several scenarios make one value.  [default: worst]",
)
def command(scenarios: Any, **given: Any) -> "Study":
    """Search for the values that do best, and meet `expect` and the requirements."""
    from cosim.studies.tuning import tune

    return tune(scenarios, **given)
