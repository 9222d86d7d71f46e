"""io_import_touchstone."""

from pydantic import Field

from apab.spec.base import Count, Several, Spec
from apab.tools.imports import NetworkImport, keep_network
from apab.tools.tool import Call, tool


class TouchstoneArguments(Spec):
    path: str = Field(description="A .sNp or .ts file")
    ports: Several[Count] = Field(
        (), description="The file's port, from 1, of each element in turn. Default: 1, 2, ..."
    )


@tool("Import Touchstone", reads=("path",))
def io_import_touchstone(arguments: TouchstoneArguments, call: Call) -> NetworkImport:
    """Import a network and check its passivity and reciprocity. Its id serves as coupling."""
    from apab.formats.text import Text
    from apab.formats.touchstone import read_touchstone

    text = Text(call.paths["path"])
    return NetworkImport(**keep_network(call, text.name, read_touchstone(text), arguments.ports))
