import numpy as np
import pytest
from scipy.signal import windows

from apab.array.beamforming.taper import taper

REFERENCES = {
    "taylor": lambda n: windows.taylor(n, nbar=6, sll=47),
    "chebyshev": lambda n: windows.chebwin(n, at=47),
    "hamming": windows.hamming,
    "hann": windows.hann,
    "blackman": windows.blackman,
    "cosine": windows.cosine,
}


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("count", [3, 4, 17, 64, 1001])
def test_tapers_are_scipys(name, count):
    expected = REFERENCES[name](count)
    assert taper(name, count, 47, 6) == pytest.approx(expected / expected.max(), abs=1e-8)


@pytest.mark.parametrize("level_db", [20, 35, 60])
def test_kaiser_reaches_its_design_level_on_a_long_line(level_db):
    spectrum = abs(np.fft.rfft(taper("kaiser", 2000, level_db), 1 << 18))
    first_null = np.flatnonzero(np.diff(spectrum) > 0)[0]
    level = 20 * np.log10(spectrum[first_null:].max() / spectrum[0])
    assert level == pytest.approx(-level_db, abs=0.05)
