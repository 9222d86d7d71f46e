"""An array that names its element's file, and says how to import it."""

import json

import pytest
from pattern_files import FREQ_HZ, ffd
from samples import LINK

from apab.errors import InputError

ARRAY = {"nx": 3, "ny": 3, "freq_hz": FREQ_HZ}
OPTIONS = {"embedded": True, "incident_power_w": 2}
NAMED = ARRAY | {"element": "element.ffd", "element_options": OPTIONS}


@pytest.fixture
def imported(call, load):
    """The array, with the same file imported beforehand."""
    return call("pattern_compute", **ARRAY, element=load(ffd(), "element.ffd", **OPTIONS)["id"])


def test_options_mean_what_they_do_on_import(call, imported):
    named = call("pattern_compute", **NAMED)
    assert named["id"] == imported["id"]
    assert "element.ffd is embedded" in " ".join(named["assumptions"])
    isolated = call("pattern_compute", **ARRAY, element="element.ffd")
    assert abs(named["realized_gain_dbi"] - isolated["realized_gain_dbi"]) > 1


def test_a_project_file_holds_them(apab, write_project, imported):
    write_project(array=NAMED)
    assert f'"realized_gain_dbi": {imported["realized_gain_dbi"]}' in json.dumps(
        json.loads(apab("run", "--json").stdout)
    )


def test_an_exported_project_is_told_to_keep_them(call, imported):
    exported = call("io_export", design=imported["id"], output_path="design.yaml")
    assert "element_options: {embedded: true}" in exported["warnings"][-1]


def test_a_study_keeps_them_in_its_designs(call, imported):
    variables = [{"name": "nx", "values": [2, 3]}]
    fixed = {name: value for name, value in NAMED.items() if name != "nx"}
    study = call(
        "system_trade_study", **fixed, **LINK, variables=variables, objectives="max eirp_dbw"
    )
    (best,) = study["pareto"]
    assert call("pattern_compute", design=best["id"])["id"] == imported["id"]
    assert best["eirp_dbw"] == pytest.approx(
        call("system_evaluate", design=imported["id"], **LINK)["eirp_dbw"], abs=1e-3
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"element": "cosine"}, "no effect without a pattern's file"),
        ({"element": {"path": "element.ffd", "embedded": True}}, "in element_options"),
        ({"element_options": {"embeded": True}}, "did you mean embedded"),
        ({"element_options": {"freq_hz": 2 * FREQ_HZ}}, "states its own frequencies"),
    ],
)
def test_misplaced_options_are_refused(call, folder, changes, message):
    (folder / "element.ffd").write_text(ffd())
    with pytest.raises(InputError, match=message):
        call("pattern_compute", **NAMED | changes)
