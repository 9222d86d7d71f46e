"""The sections of a project file."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from apab.errors import MISSING, InputError
from apab.spec.array import ArrayDesign
from apab.spec.base import Several, Spec
from apab.spec.cell import UnitCell
from apab.spec.compute import ComputeSettings
from apab.spec.requirement import RequirementText
from apab.spec.scan import ScanVolume
from apab.spec.settings import LLMSettings, ObservabilitySettings, ProjectSettings
from apab.spec.sweep import Sweep
from apab.spec.system import SystemSection
from apab.spec.tolerance import ToleranceStudy

_NEEDS = {
    "unit_cell": "sweep",
    "sweep": "unit_cell",
    "beams": "array",
    "tolerance": "array",
    "system": "array",
}


class BeamsSection(ScanVolume):
    output_path: str | None = Field(
        None, description="Write the beam table to this .csv or .npz in the workspace"
    )

    @field_validator("output_path")
    @classmethod
    def _check_suffix(cls, path: str | None) -> str | None:
        if path is not None and not path.lower().endswith((".csv", ".npz")):
            raise ValueError("must end in .csv or .npz.")
        return path


class ProjectConfig(Spec):
    project: ProjectSettings
    llm: LLMSettings = Field(default_factory=LLMSettings)
    observability: ObservabilitySettings = Field(default_factory=ObservabilitySettings)
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    unit_cell: UnitCell | None = None
    sweep: Sweep | None = None
    array: ArrayDesign | None = None
    beams: BeamsSection | None = None
    tolerance: ToleranceStudy | None = None
    system: SystemSection | None = None
    requirements: Several[RequirementText] = ()

    @field_validator("llm", "observability", "compute", mode="before")
    @classmethod
    def _empty_section(cls, section: Any) -> Any:
        """A heading whose lines are all commented out reads as null."""
        return {} if section is None else section

    @model_validator(mode="after")
    def _check_sections(self) -> Self:
        for section, needs in _NEEDS.items():
            if getattr(self, section) and not getattr(self, needs):
                raise InputError(needs, MISSING, f"is required with {section}; add the section.")
        return self

    @property
    def array_uses_cell(self) -> bool:
        """Whether the file's own unit cell is the array's element, as it is by default."""
        return bool(self.unit_cell and self.array and "element" not in self.array.model_fields_set)

    def design_sections(self) -> dict[str, Any]:
        """What the file says about the antenna, as plain data."""
        sections = {*_NEEDS, "array", "requirements"}
        return self.model_dump(mode="json", include=sections, exclude_unset=True, exclude_none=True)
