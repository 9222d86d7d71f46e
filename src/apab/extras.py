"""What to tell a user who asks for a feature whose libraries are not installed."""

from importlib.metadata import requires

DISTRIBUTION = "apab-rf"


def install_remedy(extra: str) -> str:
    """It names the extra's own libraries, which is right however APAB itself was installed."""
    declared = (line.partition(";") for line in requires(DISTRIBUTION) or ())
    libraries = " ".join(f'"{name}"' for name, _, marker in declared if f"'{extra}'" in marker)
    return f"needs APAB's {extra} extra; add it with `pip install {libraries}`."
