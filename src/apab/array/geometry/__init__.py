"""Where the elements are, and which way they face."""
