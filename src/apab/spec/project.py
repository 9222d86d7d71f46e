"""The sections of a project file."""

from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from apab.errors import MISSING, InputError
from apab.spec.array import ArrayDesign
from apab.spec.base import Choice, Count, Quantity, Several, Spec
from apab.spec.cell import UnitCell
from apab.spec.link import Link
from apab.spec.requirement import RequirementText
from apab.spec.sweep import Sweep

RedactionMode = Literal["none", "metadata_only", "strict"]


class ProjectSettings(Spec):
    name: str = Field(min_length=1, max_length=200, coerce_numbers_to_str=True)
    workspace: str = Field(
        "workspace", pattern=r"^[^\x00]+$", description="The only folder that tools write to"
    )
    read_paths: Several[str] = Field((), description="More folders that tools may read")


class LLMSettings(Spec):
    provider: Choice[str] = "ollama"
    model: str = Field("qwen3.5:9b", min_length=1)
    base_url: str | None = Field(None, description="Default: the provider's own")
    api_key_env: str | None = Field(None, description="Environment variable that holds the key")
    redaction_mode: Choice[RedactionMode] = "none"
    context_tokens: Count = Field(32768, ge=512, le=1 << 22)
    max_turns: Count = Field(20, ge=1, le=1000, description="Model replies allowed per request")
    timeout_s: Quantity = Field(600.0, gt=0, le=86400, description="Wait for one reply")

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url is not None and (parts.scheme not in ("http", "https") or parts.port == 0):
            raise ValueError("give a full address, such as http://127.0.0.1:11434.")
        return url

    @model_validator(mode="after")
    def _check_no_secret(self) -> Self:
        # Neither message repeats the value, which is probably a key.
        if self.api_key_env is not None and not self.api_key_env.isidentifier():
            remedy = "give the name of the environment variable that holds the key, not the key."
            raise InputError("api_key_env", MISSING, remedy)
        if "@" in urlsplit(self.base_url or "").netloc:
            raise InputError("base_url", MISSING, "leave credentials out; use api_key_env.")
        return self


class ObservabilitySettings(Spec):
    capture_mode: Choice[RedactionMode] | None = Field(
        None, description="What spans hold. Default: as llm.redaction_mode"
    )
    console_exporter: bool = Field(False, description="Also print spans to standard error")


class ComputeSettings(Spec):
    backend: Choice[Literal["local"]] = "local"


class ProjectConfig(Spec):
    project: ProjectSettings
    llm: LLMSettings = Field(default_factory=LLMSettings)
    observability: ObservabilitySettings = Field(default_factory=ObservabilitySettings)
    compute: ComputeSettings = Field(default_factory=ComputeSettings)
    unit_cell: UnitCell | None = None
    sweep: Sweep | None = None
    array: ArrayDesign | None = None
    system: Link | None = None
    requirements: Several[RequirementText] = ()

    @field_validator("llm", "observability", "compute", mode="before")
    @classmethod
    def _empty_section(cls, section: Any) -> Any:
        """A heading whose lines are all commented out reads as null."""
        return {} if section is None else section

    @model_validator(mode="after")
    def _check_sections(self) -> Self:
        for section, needs in (("unit_cell", "sweep"), ("sweep", "unit_cell"), ("system", "array")):
            if getattr(self, section) and not getattr(self, needs):
                raise InputError(needs, MISSING, f"is required with {section}; add the section.")
        return self

    @property
    def array_uses_cell(self) -> bool:
        """Whether the file's own unit cell is the array's element, as it is by default."""
        return bool(self.unit_cell and self.array and "element" not in self.array.model_fields_set)

    def design_sections(self) -> dict[str, Any]:
        """What the file says about the antenna, as plain data."""
        sections = {"unit_cell", "sweep", "array", "system", "requirements"}
        return self.model_dump(mode="json", include=sections, exclude_unset=True, exclude_none=True)
