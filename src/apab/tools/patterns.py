"""Imported far fields in the store, where the id of any of them serves as `element`."""

from typing import Any

import numpy as np

from apab.farfield import GAINS, FarField
from apab.formats.hdf5 import encode_arrays, read_arrays
from apab.runs.store import Store

_DESCRIPTION = ("component", "ground_plane", "embedded", "dual_fed", "phase_reference")
_NOTES = ("warnings", "assumptions")


def put_pattern(store: Store, pattern: FarField, origin: dict[str, Any]) -> tuple[str, bytes]:
    """The pattern's id and its data file. `origin` says where it came from."""
    data = encode_arrays(
        {
            **({} if pattern.freq_hz is None else {"freq_hz": pattern.freq_hz}),
            "theta_deg": pattern.theta_deg,
            "phi_deg": pattern.phi_deg,
            "E" if pattern.has_phase else "power": pattern.samples,
            **{f"{name}_scale": scale for name, scale in sorted(pattern.scales.items())},
        }
    )
    fields = origin | {name: getattr(pattern, name) for name in (*_DESCRIPTION, *_NOTES)}
    return store.put_by_content("pattern", fields, data), data


def get_pattern(store: Store, field: str, pattern_id: str) -> FarField:
    fields = store.get(field, pattern_id)
    arrays = read_arrays(store.data_path(pattern_id))
    return FarField(
        arrays.get("freq_hz"),
        arrays["theta_deg"],
        arrays["phi_deg"],
        np.asarray(arrays.get("E", arrays.get("power"))),
        {name: arrays[key] for name in (*GAINS, "eirp") if (key := f"{name}_scale") in arrays},
        **{name: fields[name] for name in _DESCRIPTION},
        warnings=tuple(fields["warnings"]),
        assumptions=tuple(fields["assumptions"]),
    )
