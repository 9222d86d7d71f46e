"""apab report."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from apab.cli.activity import Activity
from apab.cli.common import (
    RUN_HELP,
    examples,
    json_option,
    opened,
    print_json,
    project_option,
    run_argument,
    workspace_of,
)

if TYPE_CHECKING:
    from apab.runs.reader import Bundle


@click.command(
    short_help="Print the path of a run's HTML report.",
    epilog=examples("apab report latest", "apab report latest -o review.html", note=RUN_HELP),
)
@run_argument
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A new file.")
@project_option
@json_option
def report(reference: str, output: Path | None, file: Path | None, as_json: bool) -> None:
    """Print the path of a run's HTML report, and write one from its records if it has none."""
    with Activity("Preparing the report"), opened(reference, file) as bundle:
        from apab.runs.verify import require_intact
        from apab.runs.workspace import create_new, write_atomically

        require_intact(bundle)
        path = bundle.find("report.html")
        if output or not path or Path(reference).is_file():
            content = path.read_bytes() if path else _rendered(bundle)
            if output:
                with create_new("--output", path := output) as copy:
                    copy.write(content)
            else:
                path = workspace_of(file).writable("RUN", f"reports/{bundle.id}.html")
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, content)
    print_json({"report": path}) if as_json else click.echo(path)


def _rendered(bundle: "Bundle") -> bytes:
    """The report of a run that ended without one, from its recorded results."""
    from apab.pipeline import conclude
    from apab.replay.sandbox import sandbox
    from apab.runs.answers import read_answers

    with sandbox(bundle) as box, box.run.described_by(bundle.manifest):
        box.run.answers = read_answers(bundle)
        return conclude(box.run, box.recorded_outcomes()).report.read_bytes()
