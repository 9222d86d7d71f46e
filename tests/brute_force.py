"""Pattern figures by direct summation and dense search. Shares no code with the product."""

import numpy as np
from scipy import ndimage, optimize


def unit_vector(theta, phi):
    return np.stack(
        np.broadcast_arrays(
            np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)
        ),
        axis=-1,
    )


def cosine_gain(directions):
    return np.maximum(directions[..., 2], 0)


def isotropic_gain(directions):
    return np.ones(directions.shape[:-1])


class BruteForce:
    def __init__(self, weights, positions_wavelengths, element_gain):
        self.weights = weights
        self.positions = positions_wavelengths
        self.element_gain = element_gain
        self.span = max(np.hypot(*np.ptp(positions_wavelengths[:, :2], axis=0)), 2.0)

    def power(self, directions):
        flat = directions.reshape(-1, 3)
        field = np.concatenate(
            [
                np.exp(2j * np.pi * part @ self.positions.T) @ self.weights
                for part in np.array_split(flat, 1 + len(flat) // 20_000)
            ]
        )
        return self.element_gain(directions) * abs(field.reshape(directions.shape[:-1])) ** 2

    def mean_power(self):
        """Over the sphere, by Gauss's rule in θ on each hemisphere and the trapezium rule in φ."""
        count = int(4 * self.span) + 30
        nodes, weights = np.polynomial.legendre.leggauss(count)
        theta = np.r_[nodes + 1, nodes + 3] * np.pi / 4
        phi = np.linspace(0, 2 * np.pi, 2 * count, endpoint=False)
        rings = self.power(unit_vector(theta[:, None], phi)).mean(axis=1)
        return (rings * np.sin(theta)) @ np.r_[weights, weights] * np.pi / 8

    def polish(self, start):
        """The nearby maximum, by a pattern search on the sphere."""
        here, step = start, 0.02 / self.span
        moves = np.mgrid[-2:3, -2:3].reshape(2, -1).T
        while step > 1e-8:
            tangents = np.linalg.svd(here[None])[2][1:]
            trials = here + step * moves @ tangents
            trials /= np.linalg.norm(trials, axis=1, keepdims=True)
            power = self.power(trials)
            if power.max() > power[12] * (1 + 1e-12):
                here = trials[power.argmax()]
            else:
                step /= 3
        return np.r_[here[:2], abs(here[2])]

    def sidelobe_level_db(self, peak):
        """None if there is no other maximum."""
        radii = np.linspace(-1.02, 1.02, 2 * int(12 * self.span) + 161) * np.pi / 2
        a, b = np.meshgrid(radii, radii)
        directions = unit_vector(np.hypot(a, b), np.arctan2(b, a))
        power = self.power(directions)
        top = (power == ndimage.maximum_filter(power, 3)) & (power > 1e-11 * power.max())
        top &= np.hypot(a, b) < 1.01 * np.pi / 2
        best, found = 0.0, 0
        for index in np.argsort(-power[top]):
            if power[top][index] < 0.8 * best or found > 24:
                break
            lobe = self.polish(directions[top][index])
            if np.linalg.norm(lobe[:2] - peak[:2]) > 0.02 / self.span:
                best, found = max(best, self.power(lobe)), found + 1
        return 10 * np.log10(best / self.power(peak)) if best else None

    def beamwidth_deg(self, peak, heading):
        half = self.power(peak) / 2
        angles = np.linspace(0, 2 * np.pi, int(200 * self.span))
        width = 0.0
        for side in (heading, -heading):

            def excess(angle, side=side):
                angle = np.asarray(angle)[..., None]
                return self.power(np.cos(angle) * peak + np.sin(angle) * side) - half

            below = np.flatnonzero(excess(angles) < 0)
            if not below.size:
                return None
            width += optimize.brentq(excess, angles[below[0] - 1], angles[below[0]])
        return np.degrees(width)
