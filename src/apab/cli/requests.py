"""Reading the user's requests: with line editing at a terminal, and line by line from a pipe."""

import sys
from collections.abc import Iterable, Iterator


def requests(earlier: Iterable[str] = ()) -> Iterator[str]:
    """Until exit or Ctrl-D. The up arrow recalls `earlier` ones too; none is saved to a file."""
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    lines = _typed(earlier) if at_terminal else sys.stdin
    for line in lines:
        request = line.strip()
        if request.lower() in ("exit", "quit"):
            return
        if request:
            yield request.encode(errors="replace").decode()


def _typed(earlier: Iterable[str]) -> Iterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import InMemoryHistory

    session: PromptSession[str] = PromptSession("> ", history=InMemoryHistory(list(earlier)))
    while True:
        try:
            line = session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        yield line
