"""Proposed changes to a file as a whole. Each is reviewed like one hunk."""

from dataclasses import dataclass, field
from pathlib import Path

from ponder_lsp.workspace.disk import Stamp
from ponder_lsp.workspace.hunks import new_id
from ponder_lsp.workspace.text import Lines


@dataclass(frozen=True)
class Create:
    lines: Lines
    mode: int | None = None
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Delete:
    lines: Lines | None
    """The text that the proposal is about. A file with no text is known by its stamp."""
    stamp: Stamp | None
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Move:
    target: Path
    id: str = field(default_factory=new_id)


Operation = Create | Delete | Move
