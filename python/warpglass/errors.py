"""What the package raises and warns of."""


class Error(Exception):
    """Warpglass could not do what was asked. The message says why, and what to do."""


class TraceWarning(UserWarning):
    """Data is missing from a trace, or is doubtful."""
