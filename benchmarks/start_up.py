"""Time the command's help, its completions, and the MCP server's first list of tools.

    python3 bootstrap.py python benchmarks/start_up.py

Each is the best of several launches, by the clock and by processor time; a busy machine inflates
the second less. The peers are Python importing Click, and a server on the MCP SDK that has no
tools. Exits with 1 if a target is missed in processor time.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import psutil

LAUNCHES = 7
# Waiting on standard input at the end keeps the process there to be measured.
LINGER = "import atexit, sys; atexit.register(lambda: (print('END', flush=True), sys.stdin.read()))"
SERVER = "from apab.cli import main; main()"
APAB, CLICK = f"{LINGER}; {SERVER}", f"{LINGER}; import click"
BARE_SERVER = "from mcp.server.mcpserver import MCPServer; MCPServer('bare').run()"
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def until_it_ends(process: subprocess.Popen) -> None:
    while (line := process.stdout.readline()).strip() != b"END":
        assert line, "The command failed."


def until_it_lists_tools(process: subprocess.Popen) -> None:
    for message in (
        {"id": 1, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()
        if "id" in message:
            assert "result" in json.loads(process.stdout.readline())


def launch(
    folder: str, program: str, words: str = "", wait: Callable = until_it_ends, **variables: str
) -> tuple[float, float]:
    """The least seconds on the clock, and of processor time."""
    environment = os.environ | variables | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", program, *words.split()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    clock_s, processor_s = [], []
    for _ in range(LAUNCHES):
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
            wait(process)
            clock_s.append(time.perf_counter() - started)
            # On Windows, a virtual environment's Python is a launcher with one child.
            family = [(own := psutil.Process(process.pid)), *own.children()]
            processor_s.append(sum(sum(each.cpu_times()[:2]) for each in family))
    return min(clock_s), min(processor_s)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        timed = partial(launch, folder)
        tab = partial(timed, APAB, _APAB_COMPLETE="line_complete")
        timed(APAB, "tool call pattern_compute nx=8 ny=8 freq_hz=28e9")
        click, sdk = timed(CLICK), timed(BARE_SERVER, wait=until_it_lists_tools)
        rows = [
            ("import click", click, click, None),
            ("apab --help", timed(APAB, "--help"), click, 0.2),
            ("Tab: a command", tab(COMP_LINE="apab re"), click, None),
            ("Tab: a run", tab(COMP_LINE="apab show "), click, None),
            ("Tab: a tool", tab(COMP_LINE="apab tool call pa"), click, None),
            ("Tab: a field", tab(COMP_LINE="apab tool call system_optimize ta"), click, None),
            ("bare SDK, tools/list", sdk, sdk, None),
            ("apab, tools/list", timed(SERVER, "mcp serve", until_it_lists_tools), sdk, 1.0),
        ]
    print(f"{'':22}{'Clock':>9}{'Processor':>11}{'÷ peer':>8}{'Target':>8}")
    for name, (clock_s, processor_s), (_, peer_s), target_s in rows:
        target = f"{target_s:6.1f} s" if target_s else ""
        print(f"{name:22}{clock_s:7.2f} s{processor_s:9.2f} s{processor_s / peer_s:8.1f}{target}")
    sys.exit(any(target_s and times[1] > target_s for _, times, _, target_s in rows))


if __name__ == "__main__":
    main()
