"""A language model that designs by calling the tools."""
