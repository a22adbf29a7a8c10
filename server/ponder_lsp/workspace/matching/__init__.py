"""Finds the one place that `old_string` means. A wrong edit is far worse than a refused one."""
