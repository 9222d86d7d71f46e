"""Every tool, found in the modules of `apab.tools.builtin`."""

import importlib
import pkgutil
from functools import cache

from apab.errors import InputError, suggest
from apab.tools import builtin
from apab.tools.tool import Tool


@cache
def all_tools() -> dict[str, Tool]:
    modules = (
        importlib.import_module(f"{builtin.__name__}.{module.name}")
        for module in pkgutil.iter_modules(builtin.__path__)
    )
    found = (item for module in modules for item in vars(module).values())
    return dict(sorted({item.name: item for item in found if isinstance(item, Tool)}.items()))


def find_tool(name: str) -> Tool:
    tools = all_tools()
    if name not in tools:
        raise InputError("tool", name, f"there is no such tool; {suggest(name, tools)}")
    return tools[name]
