"""`cosim schema`."""

import json

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["scenario", "plant", "interface"]), default="scenario")
def command(kind: str) -> None:
    """Print the JSON Schema of a file format, for editors."""
    from cosim.scenario import schema

    shape = {"scenario": schema.Scenario, "plant": schema.PlantFile, "interface": schema.Interface}
    described = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    click.echo(json.dumps(described | shape[kind].model_json_schema(), indent=1))  # type: ignore[attr-defined]
