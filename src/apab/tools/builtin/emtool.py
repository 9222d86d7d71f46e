"""emtool_list_adapters and emtool_import_results."""

from pathlib import PurePath

from pydantic import Field

from apab.spec.base import Spec
from apab.spec.figures import Figures
from apab.spec.imported import ImportOptions
from apab.tools.import_files import read_results
from apab.tools.imports import AnyImport, keep_network, keep_pattern
from apab.tools.result import Result
from apab.tools.tool import Call, tool


class NoArguments(Spec):
    pass


class AdapterEntry(Figures):
    name: str
    description: str
    suffixes: list[str]


class AdapterList(Result):
    adapters: list[AdapterEntry]


class _File(Spec):
    path: str = Field(description="A file, or one a port: el_*.ffd")


class ImportArguments(ImportOptions, _File):
    pass


@tool("Import formats")
def emtool_list_adapters(arguments: NoArguments, call: Call) -> AdapterList:
    """The formats that emtool_import_results reads."""
    from apab.formats.adapters import installed

    found = installed()
    entries = [
        AdapterEntry(name=name, description=adapter.description, suffixes=list(adapter.suffixes))
        for name, adapter in found.working.items()
    ]
    return AdapterList(adapters=entries, warnings=found.warnings())


@tool("Import a far field", reads=("path",))
def emtool_import_results(arguments: ImportArguments, call: Call) -> AnyImport:
    """Import an antenna pattern (HFSS, CST, FEKO or a theta, phi, gain table) or a network. Pass
    a pattern's id as element to pattern_compute.
    """
    from apab.farfield import FarField

    found, adapter, broken = read_results(call, "path", arguments.path, arguments)
    name = PurePath(arguments.path).name
    if isinstance(found, FarField):
        fields = keep_pattern(call, name, found, arguments.freq_hz)
    else:
        fields = keep_network(call, name, found, ())
    fields["warnings"] += broken
    return AnyImport(adapter=adapter, **fields)
