"""Typed tools, and the one dispatcher through which every frontend calls them."""
