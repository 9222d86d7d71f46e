"""The workspace, the store of results, and the bundle that records each run."""
