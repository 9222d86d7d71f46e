"""What the subcommands share."""

from enum import IntEnum
from pathlib import Path

import click


class ExitStatus(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    REQUIREMENT_NOT_MET = 3


project_argument = click.argument("file", required=False, type=click.Path(path_type=Path))
project_option = click.option(
    "--config", "file", type=click.Path(path_type=Path), help="Project file. Default: ./apab.yaml"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_json(value: object) -> None:
    from apab.runs.records import encode

    click.echo(encode(value, indent=2).decode())
