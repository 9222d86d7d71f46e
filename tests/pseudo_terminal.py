"""A command on a pseudo-terminal, as a person uses it. POSIX only."""

import os
import re
import select
import subprocess
import sys
import time

import pytest

CTRL_A, CTRL_C, CTRL_D, UP, ENTER = "\x01", "\x03", "\x04", "\x1b[A", "\r"
PATIENCE_S = 60
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-8]|9[0-7])[;m]")
# Ctrl-C reaches only a process that has made the terminal its own.
_APAB = "import os; os.login_tty(0); from apab.cli import main; main()"


class Terminal:
    """80 columns wide. `seen` is all that the command has written."""

    def __init__(self, folder, *arguments, **variables):
        self.seen = self._unread = ""
        self._device, its_end = os.openpty()
        environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"}
        environment |= {"TERM": "xterm", "COLUMNS": "80", **variables}
        command = [sys.executable, "-c", _APAB, *arguments]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
        self._process = subprocess.Popen(command, cwd=folder, env=environment, **streams)
        self._its_end = its_end

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE_S
        while text not in self._unread:
            ended = self._process.poll() is not None
            if not self._read() and (ended or time.monotonic() > deadline):
                self._process.kill()
                pytest.fail(f"No {text!r} came after: {self._unread}")
        self._unread = self._unread.partition(text)[2]

    def press(self, keys):
        os.write(self._device, keys.encode())

    def exit_status(self):
        deadline = time.monotonic() + PATIENCE_S
        while self._process.poll() is None and time.monotonic() < deadline:
            self._read()
        while self._read():
            pass
        self._process.kill()
        os.close(self._device)
        os.close(self._its_end)
        return self._process.wait()

    def _read(self):
        if not select.select([self._device], [], [], 0.05)[0]:
            return ""
        received = os.read(self._device, 65536).decode(errors="replace")
        if "\x1b[6n" in received:  # Where is the cursor?
            self.press("\x1b[1;1R")
        self._unread += received
        self.seen += received
        return received
