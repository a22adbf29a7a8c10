"""The terminal edge: ask, setup and doctor."""
