"""apab init and apab doctor."""

import sys
from pathlib import Path

import click

from apab.cli.common import ExitStatus, json_option, print_json, project_argument


@click.command()
@click.option("--name", help="The project's name. Default: the folder's.")
@click.option(
    "--dir", "folder", type=click.Path(path_type=Path), default=".", help="Where to write."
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
        click.echo(f"Wrote {path}. Edit it, then pass it to `apab run`.")


@click.command()
@project_argument
@json_option
def doctor(file: Path | None, as_json: bool) -> None:
    """Check the installation, the project and the model."""
    from apab.doctor import diagnose

    checks = []
    for check in diagnose(file):
        checks.append(check)
        if not as_json:
            mark = click.style("ok  ", "green") if check.ok else click.style("FAIL", "red")
            click.echo(f"{mark} {check.name}: {check.detail}")
    ok = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": ok, "checks": checks})
    sys.exit(ExitStatus.DONE if ok else ExitStatus.FAILED)
