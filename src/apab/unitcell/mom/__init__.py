"""The Floquet method of moments. Transforms are ∫ f e^{+jk·r} d²r.

In reading order: `stack` is the Green's function, and `currents` are the unknowns; `system` sums
the low Floquet modes and `tail` the rest; `direct` solves a point, and `reduced`, `table`, `tiles`
and `symmetry` make many points cheap; `convergence` raises the orders, and is the entry point.
`transforms`, `quadrature`, `dense` and `threads` are what these share.
"""
