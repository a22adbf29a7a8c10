"""Other coding agents: installing them, and running them where they cannot call home."""
