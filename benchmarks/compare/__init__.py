"""ponder-lsp beside five other agents, against a model that answers at once."""
