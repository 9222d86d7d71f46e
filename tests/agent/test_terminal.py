"""`apab design` on a pseudo-terminal, as a person uses it."""

import threading
import time

import pytest
from pseudo_terminal import CTRL_A, CTRL_C, CTRL_D, ENTER, PATIENCE_S, UP, Terminal
from samples import ARRAY
from scripted_ollama import calls, says

pytestmark = pytest.mark.posix

PROMPT = "\x1b[?2004h"  # The editor turns bracketed paste on as it starts to read.


class Design(Terminal):
    def enter(self, keys):
        self.wait_for(PROMPT)
        self.press(keys)

    def leave(self):
        self.enter(CTRL_D)
        self.wait_for("report.html")
        return self.exit_status()


def test_editing_interrupting_and_resuming(ollama, write_project, folder):
    asked, released = threading.Event(), threading.Event()

    def too_slow(_):
        asked.set()
        released.wait(PATIENCE_S)
        return says("Too late.")

    write_project(llm=ollama.settings, array=ARRAY, requirements=["directivity_dbi >= 23"])
    wrong = says("It has 23.04 dBi and needs 77 W.")
    ollama.script = [calls("pattern_compute", **ARRAY), too_slow, wrong, wrong, says("23.0 dBi.")]
    terminal = Design(folder, "design")
    terminal.enter("a slip" + CTRL_C)
    terminal.enter("an array" + CTRL_A + "Design " + ENTER)
    terminal.wait_for('pattern_compute {"nx":8')
    assert asked.wait(PATIENCE_S)
    terminal.press(CTRL_C)
    terminal.wait_for("Stopped.")
    released.set()
    terminal.enter("Well?" + ENTER)
    terminal.wait_for("77 W [unsupported]")
    assert terminal.leave() == 0

    terminal = Design(folder, "design", "--resume", "latest")
    terminal.wait_for("It has 23.04 dBi")
    terminal.wait_for(PROMPT)
    time.sleep(0.5)  # The editor loads its history in the background.
    terminal.press(UP + " Again." + ENTER)
    terminal.wait_for("23.0 dBi.")
    assert terminal.leave() == 0
    said = [m["content"] for m in ollama.requests[-1]["messages"] if m["role"] == "user"]
    assert said[:2] + said[3:] == ["Design an array", "Well?", "Well? Again."]
