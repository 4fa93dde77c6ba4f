"""`cosim schema`."""

import json

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["scenario", "plant", "interface"]), default="scenario")
def command(kind: str) -> None:
    """Print the JSON Schema of a file format, for editors."""
    from cosim.scenario.reading.schema import json_schema

    click.echo(json.dumps(json_schema(kind), indent=1))
