"""The editor edge: LSP in, calls on the agent, LSP out."""
