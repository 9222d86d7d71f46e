"""Run a command in this project's locked environment, setting it up first if need be.

    python3 bootstrap.py apab run examples/mmwave_28ghz.yaml

It needs only Python. If uv is not on the PATH, it is installed into .uv/ beside this file.
"""

from __future__ import annotations

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".uv"
PYTHONS = ">=3.11,<3.15"
"""Those for which every locked library has a wheel. uv finds one, or fetches it."""


def find_uv() -> str | None:
    folders = [os.environ.get("PATH", ""), str(TOOLS / "bin"), str(TOOLS / "Scripts")]
    return shutil.which("uv", path=os.pathsep.join(folders))


def install_uv() -> None:
    print(f"Installing uv into {TOOLS}", file=sys.stderr)
    # Distributions ship Python with pip but no venv, and the other way round.
    if importlib.util.find_spec("pip"):
        python, place = sys.executable, ["--upgrade", "--target", str(TOOLS)]
    else:
        builder = venv.EnvBuilder(with_pip=True)
        builder.create(TOOLS)
        python, place = builder.ensure_directories(TOOLS).env_exe, []
    install = [python, "-m", "pip", "install", "--quiet", *place, "uv"]
    if subprocess.call(install, stdout=sys.stderr):
        sys.exit("uv could not be installed; see https://docs.astral.sh/uv/ for other ways.")


def main(command: list[str]) -> int:
    if not command:
        sys.exit(__doc__)
    if find_uv() is None:
        install_uv()
    os.environ.setdefault("UV_PYTHON", PYTHONS)
    run = [find_uv() or "uv", "run", "--frozen", "--project", str(ROOT)]
    if os.name == "posix":
        # Replacing this process lets signals reach the command.
        os.execv(run[0], [*run, *command])
    # Ctrl-C reaches the command too, which must not be killed before it has dealt with it.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([*run, *command])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
