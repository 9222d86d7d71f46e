"""apab init, apab doctor and apab schema."""

import sys
from pathlib import Path
from typing import BinaryIO

import click

from apab.cli.activity import Activity
from apab.cli.common import ExitStatus, examples, json_option, print_json, project_argument
from apab.cli.terminal import print_fitted, print_line
from apab.spec.table import Table


@click.command(
    epilog=examples("apab init --quickstart", 'apab init --dir radar --name "X-band face"')
)
@click.option("--name", help="The project's name. Default: the folder's.")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to write. Default: here",
)
@click.option("--quickstart", is_flag=True, help="Write the worked 28 GHz patch panel.")
@json_option
def init(name: str | None, folder: Path, quickstart: bool, as_json: bool) -> None:
    """Write a commented project file. Never overwrites one."""
    from apab.formats.project_file import write_project_file

    path = write_project_file(folder, name, quickstart)
    if as_json:
        print_json({"path": path})
    else:
        print_line(f"Wrote {path}. Edit it, then pass it to `apab run`.")


@click.command(epilog=examples("apab doctor", "apab doctor apab.yaml --json"))
@project_argument
@json_option
def doctor(file: Path | None, as_json: bool) -> None:
    """Check the installation, the project and the model."""
    with Activity("Checking"):
        from apab.doctor import diagnose

        checks = list(diagnose(file))
    ok = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": ok, "checks": checks})
    else:
        rows = [(check.name, "ok" if check.ok else "FAIL", check.detail) for check in checks]
        print_fitted(Table(("Check", "", ""), rows, ["" if c.ok else "bad" for c in checks]))
    sys.exit(ExitStatus.DONE if ok else ExitStatus.FAILED)


@click.command(
    epilog=examples(
        "apab schema -o apab.schema.json",
        note="`apab init` writes it beside the project file. Write it again after an upgrade.",
    )
)
@click.option(
    "-o",
    "--output",
    type=click.File("wb", atomic=True),
    default="-",
    metavar="FILE",
    help="Write it here instead, in UTF-8 whatever the shell.",
)
def schema(output: BinaryIO) -> None:
    """Print the project file's JSON Schema, for editors."""
    from apab.spec.project_schema import project_schema_json

    output.write(project_schema_json())
