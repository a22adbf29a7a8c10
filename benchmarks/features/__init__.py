"""Every feature of ponder-lsp, timed at its usual size and at ten times that."""
