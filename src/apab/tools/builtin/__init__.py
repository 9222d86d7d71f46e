"""The tools. A module added here is found by the registry.

Each imports its physics when it first runs, so that listing the tools stays quick.
"""
