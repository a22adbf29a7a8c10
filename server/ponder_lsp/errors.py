"""The one kind of failure that is meant to be read."""


class PonderError(Exception):
    """Says what happened and what to do next. Shown as it is, to the user or to the model."""
