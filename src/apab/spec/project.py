"""The sections of a project file."""

from collections import ChainMap
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from apab.errors import MISSING, InputError
from apab.spec.array import ArrayDesign
from apab.spec.base import Several, Spec
from apab.spec.cell import UnitCell
from apab.spec.compute import ComputeSettings
from apab.spec.requirement import RequirementText
from apab.spec.scan import BAND_FIELDS, SCAN_FIELDS, ScanVolume, distinct_directions
from apab.spec.settings import LLMSettings, ObservabilitySettings, ProjectSettings
from apab.spec.sweep import Sweep
from apab.spec.system import SystemSection, parse_array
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

    def steering(self) -> dict[str, float]:
        """A link may point its array at a satellite. Every other section is then of that beam."""
        if not (self.array and self.system and self.system.elevation_deg is not None):
            return {}
        array = parse_array(self.design_sections()["array"], self.system.scenario())
        return {"steer_theta_deg": array.steer_theta_deg}

    def tolerance_fields(self) -> dict[str, Any]:
        """A yield must hold wherever the array works: as the budget and the beams are judged."""
        sections = self.design_sections()
        fields = dict(sections["tolerance"])
        if self.system and self.system.failure_rate:
            fields.setdefault("failure_rate", self.system.failure_rate)

        def taken(names: set[str]) -> list[dict[str, Any]]:
            """The different values that the other sections give to fields which it leaves out."""
            shares = [
                {name: value for name, value in sections.get(other, {}).items() if name in names}
                for other in ("system", "beams")
            ]
            distinct = shares[:1] if shares[0] == shares[1] else shares
            return [share for share in distinct if share and names.isdisjoint(fields)]

        scans, bands = taken(SCAN_FIELDS), taken(BAND_FIELDS)
        if len(bands) > 1:
            remedy = "system and beams have different bands; give the trials their own."
            raise InputError("tolerance.freq_start_hz", MISSING, remedy)
        if len(scans) > 1:
            array = ArrayDesign.parse(sections["array"] | self.steering())
            both = (pair for scan in scans for pair in ScanVolume.parse(scan).directions(array))
            scans = [{"scan_directions": distinct_directions(both)}]
        return dict(ChainMap(fields, *scans, *bands))

    def design_sections(self) -> dict[str, Any]:
        """What the file says about the antenna, as plain data."""
        sections = {*_NEEDS, "array", "requirements"}
        return self.model_dump(mode="json", include=sections, exclude_unset=True, exclude_none=True)
