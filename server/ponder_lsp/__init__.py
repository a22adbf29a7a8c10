"""A coding agent for every editor, as a language server."""

__version__ = "0.1.0"
