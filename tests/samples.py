"""Small designs, and a reader of bundles, for the tests of tools and frontends."""

import json
from types import SimpleNamespace

CELL = {
    "dx_m": 0.00535,
    "dy_m": 0.00535,
    "layers": [{"thickness_m": 0.000508, "eps_r": 2.2, "tan_delta": 0.0009}],
    "patches": [{"layer": 0, "length_m": 0.0033, "width_m": 0.0038}],
    "feeds": [{"kind": "probe", "patch": 0, "x_m": 0.00075, "radius_m": 0.0001}],
}
SWEEP = {"freq_start_hz": 27e9, "freq_stop_hz": 28e9, "n_freq": 3, "theta_deg": [0, 30]}
ARRAY = {"nx": 8, "ny": 8, "freq_hz": 28e9}
LINK = {
    "range_m": 200,
    "bandwidth_hz": 100e6,
    "tx_power_w_per_elem": 0.01,
    "rx_gain_dbi": 10,
    "noise_figure_db": 7,
    "required_snr_db": 12,
}


def read_bundle(project_folder):
    """The only run of a project."""
    (path,) = (project_folder / "workspace" / "runs").iterdir()

    def read(name):
        return (path / name).read_text(encoding="utf-8")

    def strict(text):
        return json.loads(text, parse_constant=lambda name: 1 / 0)

    return SimpleNamespace(
        path=path,
        manifest=strict(read("manifest.json")),
        audit=strict(read("audit.json")),
        spans=[strict(line) for line in read("trace.jsonl").splitlines()],
    )
