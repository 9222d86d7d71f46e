"""Build APAB, and use it as a stranger would: installed, and far from this checkout.

    python3 bootstrap.py python .ci/check_package.py [CHECK ...]

The checks are contents, wheel, remedies, types, extras and git; the default is all of them.
Libraries come at the newest versions that pyproject.toml allows, not the locked ones.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
UV = os.environ.get("UV", "uv")
BAD_INPUT = 2

_CONVERSATION = (
    "tests/providers/test_contract.py::test_the_real_tools_arrive_whole_and_a_run_is_recorded"
)
TESTS_OF_EXTRAS = {
    "anthropic": [f"{_CONVERSATION}[anthropic]"],
    "dask": ["tests/compute/test_backends.py", "-k", "dask or cluster"],
    "edgefem": ["tests/unitcell/test_fem.py", "-k", "free_slab or pickled_job"],
    "gemini": [f"{_CONVERSATION}[gemini]"],
    "langgraph": ["tests/examples/test_adapters.py", "-k", "graph"],
    "observability": ["tests/runs/test_tracing.py", "-k", "collector"],
    "ollama": [f"{_CONVERSATION}[ollama]"],
    "openai": [f"{_CONVERSATION}[openai]", f"{_CONVERSATION}[openai_compatible]"],
    "strands": ["tests/examples/test_adapters.py", "-k", "strands"],
}

USERS_PROGRAM = """
from typing import assert_type
import apab
from apab.array import ArrayPattern
from apab.spec.array import ArrayDesign

pattern = ArrayPattern(ArrayDesign(nx=8, ny=8, freq_hz="28 GHz"))
assert_type(pattern.directivity_dbi, float)
pattern.directivity  # type: ignore[attr-defined]
assert_type(apab.run().requirements_met, bool)
"""


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"Failed: {problem}")


def run(*command: str | Path, cwd: Path, status: int = 0) -> str:
    """All that the command printed, if it ended with `status`."""
    done = subprocess.run(
        command,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    words = " ".join(map(str, command))
    require(done.returncode == status, f"{words} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


@dataclass(frozen=True)
class Built:
    scratch: Path
    sdist: Path
    wheel: Path

    @property
    def source(self) -> Path:
        """The sdist, unpacked."""
        return self.scratch / self.sdist.name.removesuffix(".tar.gz")


class Environment:
    """A new virtual environment, and an empty folder to work in."""

    def __init__(self, scratch: Path, *options: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="project é ", dir=scratch))
        place = tempfile.mkdtemp(dir=scratch)
        run(UV, "venv", "--no-project", "--python", sys.executable, *options, place, cwd=scratch)
        self._commands = Path(place, "Scripts" if os.name == "nt" else "bin")
        self.python = self._commands / Path(sys.executable).name

    def hold_only(self, *requirements: str | Path) -> None:
        install = (UV, "pip", "install", "--exact", "--python", self.python)
        run(*install, *requirements, cwd=self.folder)

    def apab(self, *arguments: str, status: int = 0) -> str:
        command = shutil.which("apab", path=self._commands)
        require(command, "the command apab was not installed")
        return run(str(command), *arguments, cwd=self.folder, status=status)

    def run_quickstart(self) -> None:
        self.apab("init", "--quickstart")
        self.apab("run")
        require(any(self.folder.glob("workspace/runs/*/artifacts/report.html")), "no report")
        self.apab("verify", "latest")


def build(scratch: Path, output: Path) -> Built:
    """uv makes the wheel from the sdist, so a file that the sdist lacks is missed in both."""
    run(UV, "build", "--out-dir", output, cwd=ROOT)
    (sdist,), (wheel,) = output.glob("*.tar.gz"), output.glob("*.whl")
    with tarfile.open(sdist) as archive:
        archive.extractall(scratch, filter="data")
    return Built(scratch, sdist, wheel)


def check_contents(built: Built, core: Environment) -> None:
    """Nothing is published that git does not hold, and the wheel has all of src."""
    tracked = set(run("git", "ls-files", "-z", cwd=ROOT).split("\0"))
    with tarfile.open(built.sdist) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()} - {"PKG-INFO"}
    require(packed <= tracked, f"the sdist has files that git does not: {packed - tracked}")
    with zipfile.ZipFile(built.wheel) as archive:
        shipped = {f"src/{name}" for name in archive.namelist() if ".dist-info/" not in name}
    odd = shipped ^ {name for name in tracked if name.startswith("src/")}
    require(not odd, f"the wheel and src differ in {odd}")


def check_wheel(built: Built, core: Environment) -> None:
    core.run_quickstart()


def check_remedies(built: Built, core: Environment) -> None:
    """Asking for an extra that is not there is refused, with the command that installs it."""

    def names_libraries(extra: str, output: str) -> None:
        commands = re.findall(r"`pip install (.*?)`", " ".join(output.split()))
        wanted = sorted(f'"{library}"' for library in PROJECT["optional-dependencies"][extra])
        require([sorted(each.split()) for each in commands] == [wanted], f"{extra}: {output}")

    def refused(extra: str, *arguments: str, **sections: object) -> None:
        settings = {"project": {"name": extra}, **sections}
        (core.folder / "extra.yaml").write_text(json.dumps(settings), "utf-8")
        names_libraries(extra, core.apab("run", "extra.yaml", *arguments, status=BAD_INPUT))

    slab = {"dx_m": 0.005, "dy_m": 0.005, "layers": [{"thickness_m": 0.001, "eps_r": 2.2}]}
    sweep = {"freq_start_hz": 27e9, "freq_stop_hz": 28e9, "n_freq": 2}
    refused("edgefem", unit_cell=slab | {"solver": "fem"}, sweep=sweep)
    refused("dask", unit_cell=slab, sweep=sweep, compute={"backend": "dask"})
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        collector = {"otlp_endpoint": address}
        refused("observability", unit_cell=slab, sweep=sweep, observability=collector)
        for name in ("anthropic", "gemini", "openai"):
            llm = {"provider": name, "model": "m", "base_url": address}
            refused(name, "--prompt", "Go.", llm=llm)
    for extra in ("langgraph", "strands"):
        (example,) = built.source.glob(f"examples/*{extra}*.py")
        names_libraries(extra, run(core.python, example, cwd=core.folder, status=1))


def check_types(built: Built, core: Environment) -> None:
    """A user's strict mypy, with no plug-in, sees the installed types."""
    (core.folder / "program.py").write_text(USERS_PROGRAM, "utf-8")
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", core.python)
    run(*mypy, "--config-file=", "program.py", cwd=core.folder)


def check_extras(built: Built, core: Environment) -> None:
    """With each extra alone, the sdist's tests of it pass against the installed wheel."""
    alone = Environment(built.scratch)
    pytest = (alone.python, "-m", "pytest", "--override-ini", "addopts=--import-mode=importlib")
    for extra in PROJECT["optional-dependencies"]:
        alone.hold_only(f"{built.wheel}[{extra}]", "pytest")
        summary = run(*pytest, "-q", *TESTS_OF_EXTRAS[extra], cwd=built.source).splitlines()[-1]
        require("skipped" not in summary, f"{extra}: {summary}")
        print(f"  {extra}: {summary}", flush=True)


def check_git(built: Built, core: Environment) -> None:
    """The last commit, installed by pip itself."""
    fresh = Environment(built.scratch, "--seed")
    run(fresh.python, "-m", "pip", "install", f"git+{ROOT.as_uri()}", cwd=fresh.folder)
    fresh.run_quickstart()


CHECKS: dict[str, Callable[[Built, Environment], None]] = {
    "contents": check_contents,
    "wheel": check_wheel,
    "remedies": check_remedies,
    "types": check_types,
    "extras": check_extras,
    "git": check_git,
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--keep", type=Path, help="A new folder for the sdist and the wheel")
    options = parser.parse_args()
    if unknown := set(options.checks) - CHECKS.keys():
        parser.error(f"there is no check named {', '.join(unknown)}")
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="apab-") as folder:
        scratch = Path(folder).resolve()
        built = build(scratch, (options.keep or scratch / "dist").resolve())
        core = Environment(scratch)
        core.hold_only(built.wheel)
        for name in options.checks:
            CHECKS[name](built, core)
            print(f"Passed: {name}", flush=True)


if __name__ == "__main__":
    main()
