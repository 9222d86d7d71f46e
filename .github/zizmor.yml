rules:
  unpinned-uses:
    config:
      # GitHub's and PyPA's own actions follow a tag, and setup-uv's releases are immutable.
      policies:
        "actions/*": ref-pin
        "pypa/*": ref-pin
        astral-sh/setup-uv: ref-pin
        "*": hash-pin
