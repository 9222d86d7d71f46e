"""The unknowns: currents on each `patch` and `probe`, and fields in its `coax` and at its `rim`.

`orders` chooses how many of each, and `basis` gathers them, with their `loss`.
"""
