"""Time system_trade_study beside the PyPI package apab 0.5.2, both over MCP stdio.

    python3 bootstrap.py python benchmarks/trade_study.py

Each study is the first call of a new server, so nothing is served from a cache, and includes
writing its table. The peer's rate does not grow with the number of samples, so it is given fewer,
after a small study to warm it. Exits with 1 if a target is missed.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters, stdio_client
from pattern_over_mcp import command_in, peer_command, server_peak_mb

SAMPLES, PEER_SAMPLES, MANY_SAMPLES = 10_000, 500, 100_000
TARGET_MEMORY_MB = 1000

LINK = {"freq_hz": 28e9, "bandwidth_hz": 400e6, "range_m": 500, "required_snr_db": 10}
RADAR = {"scenario_type": "radar", "freq_hz": 10e9, "bandwidth_hz": 5e6, "range_m": 20e3}
RADAR |= {"target_rcs_dbsm": 0, "n_pulses": 16, "swerling": 1, "pfa": 1e-6, "pd_required": 0.9}
OWN = {"cost_per_elem": 100, "noise_figure_db": 4, "objectives": ["min cost", "max margin_db"]}
OWN_LINK = OWN | {"rx_gain_dbi": 10}
SIZES = [("nx", 4, 32), ("ny", 4, 32), ("tx_power_w_per_elem", 0.01, 1.0)]
PITCHES = [("dx_m", 0.0045, 0.007), ("dy_m", 0.0045, 0.007)]
SIDELOBES = {"taper": "taylor", "steer_theta_deg": 30, "requirements": ["sidelobe_level_db <= -25"]}
# The scenario, what only APAB takes, the variables, and the least ratio of the two rates.
STUDIES = {
    "link": (LINK, OWN_LINK, SIZES, 50),
    "radar": (RADAR, OWN | {"pulse_width_s": 20e-6}, SIZES, 50),
    "link, pitch and sidelobes": (
        LINK,
        OWN_LINK | SIDELOBES,
        [*SIZES, *PITCHES, ("sidelobe_db", 20, 40)],
        10,
    ),
}
# What the peer's study cannot be asked, as additions to the first study, with their samples.
OWN_STUDIES = {
    "4-bit phases": ({"phase_bits": 4}, 2000),
    "4-bit phases, sidelobes": ({"phase_bits": 4} | SIDELOBES, 2000),
    "triangular lattice": ({"lattice": "triangular"}, 2000),
    "dipoles over ground": ({"element": "dipole", "dipole_height_m": 0.0027}, 1000),
    "worst of a 50° cone": ({"max_scan_deg": 50}, 2000),
    "  with 4-bit phases": ({"max_scan_deg": 50, "phase_bits": 4}, 100),
}


async def measure(command: str | None, *studies: dict[str, Any]) -> tuple[float, float]:
    """Designs a second in the last of these studies, and the server's peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "server.log").open("w") as log:
        server = StdioServerParameters(command=str(command), args=["mcp", "serve"], cwd=folder)
        async with Client(stdio_client(server, errlog=log)) as client:
            await client.list_tools()
            for arguments in studies:
                started = time.perf_counter()
                text = (await client.call_tool("system_trade_study", arguments)).content[0].text
                seconds = time.perf_counter() - started
                if "n_total" not in text or json.loads(text)["n_failed"]:
                    sys.exit(f"{command} failed: {text}")
            return json.loads(text)["n_total"] / seconds, server_peak_mb()


def own_study(name: str, samples: int) -> dict[str, Any]:
    scenario, own, ranges, _ = STUDIES[name]
    variables = [{"name": field, "low": low, "high": high} for field, low, high in ranges]
    return scenario | own | {"variables": variables, "n_samples": samples}


def peer_study(name: str, samples: int) -> dict[str, Any]:
    """Over size and power alone, with no taper or sidelobes: the least that it can be asked."""
    variables = [
        {"name": f"{'rf' if 'power' in field else 'array'}.{field}", "type": type(low).__name__}
        | {"low": low, "high": high}
        for field, low, high in SIZES
    ]
    variables.append(
        {"name": "array.enforce_subarray_constraint", "type": "categorical", "values": [False]}
    )
    return STUDIES[name][0] | {"variables": variables, "n_samples": samples, "seed": 0}


async def main() -> int:
    own_command = command_in(Path(sys.prefix), "apab")
    met = True
    print(f"{'designs a second':28}{'APAB':>10}{'apab 0.5.2':>12}{'ratio':>8}{'target':>8}")
    for name, (*_, target) in STUDIES.items():
        own, _ = await measure(own_command, own_study(name, SAMPLES))
        peer, _ = await measure(peer_command(), peer_study(name, 5), peer_study(name, PEER_SAMPLES))
        print(f"{name:28}{own:10,.0f}{peer:12,.0f}{own / peer:8.0f}{target:8}")
        met &= own / peer >= target
    for name, (fields, samples) in OWN_STUDIES.items():
        # With pitch free, no two designs share an array.
        variables = own_study("link, pitch and sidelobes", samples)["variables"][:-1]
        study = own_study("link", samples) | {"variables": variables, "steer_theta_deg": 30}
        own, _ = await measure(own_command, study | fields)
        print(f"{name:28}{own:10,.0f}")
    rate, peak_mb = await measure(own_command, own_study("radar", MANY_SAMPLES))
    memory = f"{peak_mb:.0f} MB (target {TARGET_MEMORY_MB})"
    print(f"{MANY_SAMPLES:,} radars: {rate:,.0f} a second in {memory}")
    return 0 if met and peak_mb <= TARGET_MEMORY_MB else 1


if __name__ == "__main__":
    sys.exit(anyio.run(main))
