import subprocess

import pytest
from click.testing import CliRunner

from apab.cli import commands


@pytest.fixture
def quick(folder, monkeypatch):
    """As `apab`, but in this process, which has loaded the numerical libraries already."""
    monkeypatch.chdir(folder)

    def command(*arguments, stdin="", **environment):
        done = CliRunner().invoke(
            commands, arguments, stdin, environment, catch_exceptions=False, prog_name="apab"
        )
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)

    return command
