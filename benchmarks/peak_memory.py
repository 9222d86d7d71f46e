"""The most memory that a process has held, as its operating system counts it."""

import math
import sys
from pathlib import Path

import psutil


def peak_mb(process: psutil.Process | None = None) -> float:
    """Of this process, by default. macOS does not tell another's, which is then NaN."""
    process = process or psutil.Process()
    if sys.platform == "win32":
        return float(process.memory_info().peak_wset) / 1e6
    if sys.platform == "linux":
        status = Path(f"/proc/{process.pid}/status").read_bytes()
        return int(status.partition(b"VmHWM:")[2].split()[0]) * 1024 / 1e6
    import resource

    own = process == psutil.Process()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6 if own else math.nan
