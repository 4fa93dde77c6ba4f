"""`cosim build`: Modelica to FMU."""

import dataclasses
from pathlib import Path

import click

from cosim.cli.options import platform_option
from cosim.errors import Problems


@click.command("build")
@click.argument("source", required=False, type=click.Path(path_type=Path))
@click.argument("model", required=False)
@click.option(
    "--library",
    "libraries",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A .mo file or package that the model uses; repeatable.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the FMUs, instead of this one or the one that holds the library.",
)
@click.option("--stock", is_flag=True, help="Leave OpenModelica's runtime as it is.")
@platform_option
@click.option(
    "--sundials",
    type=click.Path(file_okay=False, path_type=Path),
    help="The sources of SUNDIALS 6, which --platform compiles the solver from.",
)
def command(
    source: Path | None,
    model: str | None,
    libraries: tuple[Path, ...],
    out: Path | None,
    stock: bool,
    platforms: tuple[str, ...],
    sundials: Path | None,
) -> None:
    """Export Modelica models as FMUs, with OpenModelica.

    \b
    cosim build Tank.mo              the model Tank, to Tank.fmu
    cosim build Plants Plants.Tank   a model in a package
    cosim build Plants               what Plants/build.toml lists
    cosim build Plants tank.fmu      one of those
    cosim build                      what fmus/*/build.toml list
    """
    from cosim.fmi.export import cross, modelica
    from cosim.fmi.export.modelica.archive import output_file
    from cosim.fmi.export.modelica.cross import require_sundials
    from cosim.fmi.export.modelica.target import MANIFEST

    is_listed = model is None or model.endswith(".fmu")
    if source is not None and not (is_listed and (source / MANIFEST).is_file()):
        targets = [modelica.own_target(source, model, libraries)]
    elif libraries:
        raise click.UsageError(f"--library goes with a model; in {MANIFEST}, list it under 'uses'")
    elif source is not None:
        targets = modelica.library_targets(source, only=model)
    else:
        targets = modelica.shipped_targets(Path())

    if platforms := cross.chosen(platforms):
        require_sundials(sundials)
    problems = Problems()
    targets = [
        dataclasses.replace(
            one,
            fmu=out / one.fmu.name if out else one.fmu,
            stock=stock,
            platforms=platforms,
            sundials=sundials,
        )
        for one in targets
    ]
    for target in targets:
        with problems.at(target.fmu):
            output_file(target.fmu).claim()
    problems.raise_any()

    for target in targets:
        click.echo(f"Building {target.model} ...", err=True)
        if warnings := modelica.export(target):
            click.echo(warnings, err=True)
        click.echo(target.fmu)
