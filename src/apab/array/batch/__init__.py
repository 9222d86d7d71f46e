"""The figures of many arrays at once, for studies."""
