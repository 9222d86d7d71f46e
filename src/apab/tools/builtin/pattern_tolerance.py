"""pattern_tolerance."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from apab.errors import InputError
from apab.spec.array import ArrayDesign
from apab.spec.figures import HIGHER_IS_BETTER
from apab.spec.requirement import Requirement, optional
from apab.spec.scan import ScanVolume
from apab.spec.tolerance import ToleranceStudy
from apab.tools.designs import ARRAY_ARGUMENTS, ARRAY_KINDS, pattern_of
from apab.tools.result import DesignResult
from apab.tools.spreads import worse_for
from apab.tools.tool import Call, FromDesign, WithRequirements, tool

if TYPE_CHECKING:
    from apab.numeric import Reals

_LEAST_TRIALS_IN_A_TAIL = 5


class ToleranceArguments(WithRequirements, ToleranceStudy, ArrayDesign, FromDesign):
    pass


class ToleranceResult(DesignResult):
    """Each figure is what `percentile` per cent of the trials reach or better."""

    n_trials: int
    directivity_dbi: float | None
    realized_gain_dbi: float | None
    eirp_change_db: float | None = Field(description="From the array without errors")
    sidelobe_level_db: float | None
    pointing_error_deg: float | None
    null_depth_db: float | None = optional("Needs weights with nulls")
    hpbw_scan_plane_deg: float | None = optional("Found when a requirement names a beamwidth")
    hpbw_cross_plane_deg: float | None = optional("Found when a requirement names a beamwidth")
    percentiles: dict[str, dict[str, float]] = Field(description="Of each figure, as p5, p50, p95")
    best: dict[str, float | None] | None = optional(
        "The other extreme of each, over a scan or band"
    )
    yield_pct: float | None = Field(
        description="Trials that meet all requirements, if any is given"
    )
    yields_pct: dict[str, float] = Field(description="The same for each requirement alone")
    data: str = Field(description="HDF5 file with each trial's figures")

    def figure_for(self, requirement: Requirement) -> float | None:
        worst = getattr(self, requirement.field)
        others = self.percentiles.get(requirement.field, {}).values()
        best = (self.best or {}).get(requirement.field, worst)
        return worse_for(requirement, [worst, *others, best], {})[1]


@tool(
    "Tolerance analysis",
    starts_from=ARRAY_KINDS,
    borrows=ARRAY_ARGUMENTS | {"pattern_sweep": ScanVolume},
)
def pattern_tolerance(arguments: ToleranceArguments, call: Call) -> ToleranceResult:
    """Monte Carlo of an array's random errors and failures: percentiles, and yield."""
    import numpy as np

    from apab.array.tolerance import extremes_of_trials, run_trials
    from apab.formats.hdf5 import encode_arrays
    from apab.tools.pattern_notes import assumptions, warnings

    study, pattern = ToleranceStudy.within(arguments), pattern_of(arguments, call)
    requirements = [Requirement.parse(text) for text in arguments.requirements]
    beamwidths = any(requirement.field.startswith("hpbw") for requirement in requirements)
    notes, best = assumptions(pattern, arguments), dict[str, "Reals"]()
    if study.is_swept:
        trials, best = extremes_of_trials(pattern, study, beamwidths, call.progress, call.mapper)
        count = len(study.points(pattern.design))
        notes.append(f"Each trial is judged at its worst of {count:,} directions and frequencies.")
    else:
        trials = run_trials(pattern, study, beamwidths, call.progress, call.mapper)
    unknown = np.full(study.n_trials, np.nan)
    passes = {
        limit.text: limit.allows(trials.get(limit.field, unknown))
        & limit.allows((best or trials).get(limit.field, unknown))
        for limit in requirements
        if limit.field not in ("yield_pct", "n_trials")
    }
    data = encode_arrays(trials | {f"best_{name}": values for name, values in best.items()})
    fields = pattern.design.stored_fields() | study.stored_fields() | {"figures": list(trials)}
    study_id = call.run.store.put("tolerance", fields, data)

    cautions = warnings(pattern)
    if dead := int(np.isnan(trials["directivity_dbi"]).sum()):
        cautions.append(f"Every element failed in {dead} trials, which count as the worst.")
    if 0 < study.n_trials * (1 - arguments.percentile / 100) < _LEAST_TRIALS_IN_A_TAIL:
        cautions.append("Too few trials lie beyond this percentile to fix it; raise n_trials.")
    if dead == study.n_trials:
        raise InputError("failure_rate", study.failure_rate, "leaves no element in any trial.")
    return ToleranceResult(
        id=study_id,
        n_trials=study.n_trials,
        yield_pct=100 * float(np.all([*passes.values()], axis=0).mean()) if passes else None,
        yields_pct={text: 100 * float(passed.mean()) for text, passed in passes.items()},
        data=call.save_artifact(study_id, ".h5", data),
        warnings=cautions,
        assumptions=[
            *notes,
            f"Tolerance figures hold for {study.percentile:g} % of the trials, "
            "whose errors are Gaussian and independent for each element.",
        ],
        best={name: _ranks(name, best[name], study.percentile)[0] for name in best} or None,
        **_percentiles(trials, study.percentile),
    )


def _percentiles(trials: "dict[str, Reals]", percentile: float) -> dict[str, Any]:
    found: dict[str, Any] = {"percentiles": {}}
    names = (f"p{100 - percentile:g}", "p50", f"p{percentile:g}")
    for name, values in trials.items():
        ranks = _ranks(name, values, percentile)
        ordered = zip(names, ranks[:: -1 if name in HIGHER_IS_BETTER else 1], strict=True)
        found["percentiles"][name] = {key: value for key, value in ordered if value is not None}
        found[name] = ranks[-1]
    return found


def _ranks(name: str, values: "Reals", percentile: float) -> list[float | None]:
    """The good tail, the median and the bad tail.

    Each is a trial's own value, so that a verdict holds just when the yield is that high.
    """
    import numpy as np

    sign = -1 if name in HIGHER_IS_BETTER else 1
    # From the best trial to the worst; NaN, where every element failed, sorts last.
    ranked = sign * np.sort(sign * values)
    count = int(np.ceil(len(ranked) * percentile / 100 - 1e-9))
    chosen = ranked[[len(ranked) - count, len(ranked) // 2, count - 1]].tolist()
    return [value if value == value else None for value in chosen]
