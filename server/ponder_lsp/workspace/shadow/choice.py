"""Picks a back end by trying it on this very workspace."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.backend import Backend
from ponder_lsp.workspace.shadow.environment import system_program
lazy from ponder_lsp.workspace.shadow.mirror import Mirror


def open_backend(kind: str, roots: Sequence[Path], areas: tuple[Area, ...]) -> Backend:
    overlay = try_overlay(kind, roots, areas)
    return Mirror(roots, areas) if isinstance(overlay, str) else overlay


def try_overlay(kind: str, roots: Sequence[Path], areas: tuple[Area, ...]) -> Backend | str:
    """The overlay, or the reason why the mirror is used."""
    if kind == "mirror":
        return "as set"
    reason = "the overlay needs Linux"
    if sys.platform == "linux":
        from ponder_lsp.workspace.shadow.overlay import Overlay

        reason = "the overlay needs bubblewrap 0.11 or later, and bwrap is not installed"
        if bwrap := system_program("bwrap", [area.path for area in areas]):
            try:
                return Overlay(bwrap, roots, areas)
            except (PonderError, OSError) as error:
                reason = f"the overlay cannot be mounted: {error}"
    if kind == "overlay":
        raise PonderError(f"PONDER_SHADOW is overlay, but {reason}. Set it to auto or mirror.")
    return reason
