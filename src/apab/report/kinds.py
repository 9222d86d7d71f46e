"""What the report shows of each kind of result, in the order of its chapters."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from apab.report.gallery import ARRAY_VIEWS
from apab.runs.store import kind_of


class Kind(NamedTuple):
    title: str
    views: tuple[str, ...]
    """Drawn if the run did not plot them. The first stands for a design that was left behind."""
    key_figures: tuple[str, ...] = ()


_BEAM = ("realized_gain_dbi", "sidelobe_level_db")
KINDS = {
    "cell": Kind("Unit cell", ("cell", "geometry"), ("worst_reflection_db", "match_bandwidth_hz")),
    "pattern": Kind("Imported pattern", ("pattern",), ("peak_directivity_dbi",)),
    "network": Kind("Network", ("network",), ("n_ports",)),
    "array": Kind(
        "Array pattern", ARRAY_VIEWS, (*_BEAM, "lowest_beam_gain_dbi", "hpbw_scan_plane_deg")
    ),
    "sweep": Kind("Scan and band", ("scan",), (*_BEAM, "scan_loss_db")),
    "tolerance": Kind("Tolerances", ("bands", "histograms"), ("yield_pct", *_BEAM)),
    "link": Kind("Link budget", ("range",), ("margin_db", "eirp_dbw", "g_over_t_db_k")),
    "radar": Kind("Radar budget", ("range",), ("detection_range_m", "pd", "margin_db")),
    "study": Kind("Trade study", ("pareto",), ("n_total", "n_feasible", "n_pareto")),
}


def rank(result_id: str) -> int:
    """The place of its kind among the chapters."""
    return list(KINDS).index(kind_of(result_id))


def views_of(result: Mapping[str, Any]) -> tuple[str, ...]:
    """A link with no far end has no range to be drawn against."""
    kind = kind_of(result["id"])
    return () if kind == "link" and "path_loss_db" not in result else KINDS[kind].views
