"""Disk, under buffers, under the proposal; and the shadow that holds all three."""
