import numpy as np
import pytest

from apab.array.element import IdealElement
from apab.array.factor import ArrayFactor
from apab.array.quadrature import integrate_pattern
from apab.numeric import no_progress


def steered(nx, ny, u, v):
    x, y = np.ogrid[:nx, :ny]
    return ArrayFactor(np.exp(-1j * np.pi * (x * u + y * v)), (0.5, 0.5))


@pytest.mark.parametrize("shape", [(1, 1), (8, 5), (3, 700), (150, 120)])
def test_quadrature_agrees_with_the_bessel_kernel(shape):
    factor, cosine = steered(*shape, 0.61, -0.33), IdealElement(isotropic=False)
    power, _, sketch = integrate_pattern(cosine.gain, factor, no_progress)
    assert power / (4 * np.pi) == pytest.approx(
        cosine.radiation(factor, no_progress).mean_intensity, rel=1e-6
    )
    u, v = np.random.default_rng(0).uniform(-0.7, 0.7, (2, 50))
    assert sketch(u, v) == pytest.approx(cosine.gain(u, v), abs=1e-3)


@pytest.mark.parametrize("width", [0.02, 0.002, 0.0005])
def test_a_narrow_null_under_the_beam_is_resolved(width):
    def notch(u):
        return (u - 0.7) ** 2 / ((u - 0.7) ** 2 + width**2)

    factor = steered(200, 1, 0.703, 0)
    power = integrate_pattern(lambda u, v: notch(u), factor, no_progress).power
    # For a pattern that depends on u alone, dΩ = π du over the front hemisphere.
    u = np.linspace(-1, 1, 40_001)
    line = np.sinc(100 * (u - 0.703)) / np.sinc((u - 0.703) / 2) * 200
    assert power == pytest.approx(np.pi * np.trapezoid(notch(u) * line**2, u), rel=1e-3)
