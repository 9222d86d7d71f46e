"""Trade cost against power for a link, through the tools, so that the study is recorded.

The run's bundle goes to ./workspace; `apab show latest` then describes it.
"""

from operator import itemgetter

import apab

STUDY = {
    "scenario_type": "comms",
    "freq_hz": "28 GHz",
    "steer_theta_deg": 45,
    "range_m": "5 km",
    "bandwidth_hz": "400 MHz",
    "rx_gain_dbi": 15,
    "noise_figure_db": 6,
    "required_snr_db": 15,
    "cost_per_elem": 12,
    "pa_efficiency_pct": 15,
    "dc_power_w_per_elem": "60 mW",
    "variables": [
        {"name": "nx,ny", "low": 8, "high": 24, "step": 2},
        {"name": "tx_power_w_per_elem", "low": "1 mW", "high": "300 mW", "log": True},
    ],
    "objectives": ["min cost", "min dc_power_w"],
    "requirements": ["margin_db >= 3"],
    "n_samples": 2000,
}

with apab.Session() as session:
    study = session.call("system_trade_study", **STUDY)
    print(f"{study['n_feasible']} of {study['n_total']} designs keep 3 dB of margin. The best:")
    for design in study["pareto"]:
        print(
            f"  {design['nx']} x {design['ny']} at {design['tx_power_w_per_elem'] * 1e3:.1f} mW: "
            f"cost {design['cost']:.0f}, {design['dc_power_w']:.1f} W"
        )

    # An id stands for the whole design, in this run or a later one.
    cheapest_id = min(study["pareto"], key=itemgetter("cost"))["id"]
    cheapest = session.call("system_evaluate", design=cheapest_id)
    print(f"The cheapest has a margin of {cheapest['margin_db']:.2f} dB")
    plot = session.call("plot_quicklook", design=study, output_path="pareto.png")
    print("The front is drawn in", plot["output_path"])
