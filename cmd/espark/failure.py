"""Why a run stops. The text is the message for the user."""

# Followed by a message in hex, this marks a failure on an executor, however Spark wraps it.
MARK = "espark-failure:"


class Failure(Exception):
    """Bad data or I/O."""


class UsageError(Exception):
    """A bad command line."""
