"""The field of driven elements, and the power that they radiate.

A flat array's is element × array factor (`planar`); any other's is a direct sum (`spatial`).
"""
