"""The solver shares the cores itself, so BLAS must not."""

import os
import subprocess
import sys

SOLVE = """
from threadpoolctl import threadpool_info
from apab.spec.cell import Sweep, UnitCell
from apab.unitcell import solve_sweep

counts = set()

def watch(done, total):
    if done < total:
        counts.update(p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas")

cell = UnitCell(dx_m=3e-3, dy_m=3e-3, layers=[{"thickness_m": 1e-3, "eps_r": 2}])
solve_sweep(cell, Sweep(freq_start_hz=28e9), watch)
print(max(counts, default=1))
"""


def test_the_blas_that_the_first_solve_loads_is_held_to_one_thread_too():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert int(subprocess.check_output([sys.executable, "-c", SOLVE], env=environment)) == 1
