"""The figures of many arrays at once, for sweeps and studies.

Separable patterns are found from their designs alone (`plain`), and other grids in a shared
search (`together`).
"""
