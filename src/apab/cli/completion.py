"""apab completion, and the answers that its scripts ask for.

Click's own scripts put a space after `FIELD=`, and in bash they break a word at its `=`.
"""

import os

import click
from click.shell_completion import (
    CompletionItem,
    ShellComplete,
    add_completion_class,
    split_arg_string,
)

from apab.cli.common import examples
from apab.cli.loading import loading

_CURSOR = "\0"


@click.command(
    epilog=examples(
        'eval "$(apab completion bash)"    # in ~/.bashrc',
        'eval "$(apab completion zsh)"     # in ~/.zshrc, after compinit',
        "apab completion fish | source     # in ~/.config/fish/config.fish",
    )
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(shell: str) -> None:
    """Print a shell's script for tab completion."""
    from importlib.resources import files

    click.echo((files("apab.cli") / "shells" / f"apab.{shell}").read_bytes(), nl=False)


@add_completion_class
class _Line(ShellComplete):
    """Takes the line up to the cursor. Gives a kind, a value and a hint a line, between tabs.

    A value replaces what follows the word's last `=`.
    """

    name = "line"

    @loading()
    def complete(self) -> str:
        return super().complete()

    def get_completion_args(self) -> tuple[list[str], str]:
        *words, last = split_arg_string(os.environ["COMP_LINE"] + _CURSOR)
        return [os.path.expanduser(word) for word in words[1:]], last.removesuffix(_CURSOR)  # noqa: PTH111

    def format_completion(self, item: CompletionItem) -> str:
        return f"{item.type}\t{item.value}\t{item.help or ''}"
