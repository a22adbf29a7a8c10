"""The protocol for small models. Code steers; the model gets one narrow question at a time."""

from ponder_lsp.models.constrained.protocol import Constrained

__all__ = ["Constrained"]
