"""Validated descriptions of a design: YAML sections, tool arguments and Python objects alike.

Nothing here imports NumPy, so that listing tools and checking a file stay quick.
"""
