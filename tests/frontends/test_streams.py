"""The real command, on a terminal and in pipes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pseudo_terminal import COLOUR, CTRL_C, Terminal
from samples import read_bundle

pytestmark = pytest.mark.posix

ARRAY = ("nx=8", "ny=8", "freq_hz=28GHz")


def test_a_terminal_gets_progress_and_then_tables_that_fit(folder):
    terminal = Terminal(
        folder, "tool", "call", "pattern_compute", *ARRAY, "requirements=n_elements>99"
    )
    terminal.wait_for("0:00:0")
    assert terminal.exit_status() == 3
    tables = terminal.seen.rpartition("\x1b[2K")[2]  # After the progress line has been erased.
    assert COLOUR.search(next(line for line in tables.splitlines() if "NOT MET" in line))
    *lines, path = re.sub(r"\x1b\[\d+m", "", tables).splitlines()
    assert any(re.fullmatch("directivity_dbi +23.04 dBi", line) for line in lines)
    assert max(map(len, lines)) <= 80
    assert (folder / path.removeprefix("data: ")).is_file()


def test_ctrl_c_ends_a_counted_job_in_one_word_and_no_color_is_obeyed(folder):
    endless = ("pattern_tolerance", *ARRAY, "phase_error_deg=5", "n_trials=1000000")
    terminal = Terminal(folder, "tool", "call", *endless, NO_COLOR="1")
    terminal.wait_for("%")
    terminal.press(CTRL_C)
    assert terminal.exit_status() == 130
    assert terminal.seen.endswith("Interrupted.\r\n")
    assert "\x1b[?25h" in terminal.seen  # The cursor is back.
    assert not COLOUR.search(terminal.seen)
    assert read_bundle(folder).manifest["status"] == "interrupted"


def test_a_closed_pipe_is_no_error_to_report(folder):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "apab", "completion", "bash"]
    done = subprocess.run(command, cwd=folder, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("tool call x --args-file - <&- >&-", b"Error: --args-file: must hold named fields"),
        ("--help 1<apab.yaml", b"Error: [Errno 9]"),
    ],
)
def test_streams_that_do_not_work_give_no_traceback(write_project, folder, words, message):
    write_project()
    command = ["sh", "-c", f'"$0" -m apab {words}', sys.executable]
    errors = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE).stderr
    assert errors.startswith(message)
    assert b"Traceback" not in errors


def test_workers_run_nothing_from_the_projects_folder(write_project, folder):
    write_project(compute={"workers": 2})
    (folder / "signal.py").write_text("open('ran', 'w')")
    trials = ("pattern_tolerance", "nx=2", "ny=2", "freq_hz=1GHz", "phase_error_deg=5")
    command = [Path(sys.executable).with_name("apab"), "tool", "call", *trials]
    assert subprocess.run(command, cwd=folder, capture_output=True).returncode == 0
    assert not (folder / "ran").exists()
