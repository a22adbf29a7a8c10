"""How many tasks each agent solves with the same model. docs/solve-rate.md has the method."""
