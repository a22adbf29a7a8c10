"""Finds where commands may have put a file's content, when that is not in the proposal.

`gzip data.csv` deletes one file and writes another that cannot be proposed. To propose the
deletion alone would lose the data.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ponder_lsp.workspace.shadow.caches import has_cache_name
from ponder_lsp.workspace.shadow.changes import Change, Written
from ponder_lsp.workspace.shadow.files import list_files
from ponder_lsp.workspace.shadow.fingerprints import Fingerprint, get_fingerprint, read_fingerprints
from ponder_lsp.workspace.shadow.pipelines import Pipeline, parse_pipelines

TOKEN = re.compile(rb"\w+|[^\w\s]")


@dataclass
class Step:
    command: str
    output: Path | None = None
    """One of the files, other than caches, that it wrote and that are not in the proposal."""


@dataclass
class History:
    """What the commands of one conversation have left out of the proposal."""

    steps: list[Step] = field(default_factory=list)
    locations: dict[Path, set[Path]] = field(default_factory=lambda: defaultdict(set))
    """By the real path of each output or cache, where it is in the shadow."""
    project_outputs: dict[str, Path] = field(default_factory=dict)
    """The outputs that are not ignored, by their names without extensions."""
    replacements: dict[Path, Path] = field(default_factory=dict)
    """By the path of each file whose deletion was refused, so that a retry is refused too."""
    reported: set[Path] = field(default_factory=set)
    """The paths that stay in the shadow and have been named."""

    def add_step(self, command: str, written: Written) -> None:
        self.steps.append(Step(command))
        for path, locations in written.caches.items():
            self.locations[path] |= locations
        project_paths = {*written.binary, *written.dropped}
        for path, location in written.outputs.items():
            self.add_output(path, is_ignored=path not in project_paths)
            self.locations[path].update([location] if location else [])

    def add_output(self, path: Path, is_ignored: bool = False) -> None:
        self.steps[-1].output = self.steps[-1].output or path
        if not is_ignored:
            self.project_outputs[_get_base_name(path)] = path


class ReplacementFinder:
    """For the `changes` of the last step in `history`."""

    def __init__(self, history: History, roots: Sequence[Path], changes: Sequence[Change]) -> None:
        self._history, self._roots = history, roots
        self._sizes = {len(change.before) for change in changes if change.before}

    def find_replacement(self, change: Change) -> Path | None:
        """A path that is not proposed and may hold what `change` discards. It reads files."""
        history, path, content = self._history, change.path, change.before or b""
        if change.after is not None and not _discards_content(content, change.after):
            return None
        if content and (copy := self._copies.get(get_fingerprint(content))):
            return copy
        if not change.after:
            # Converted data cannot be recognised, so any output of the same command counts.
            candidates = (
                history.replacements.get(path),
                history.project_outputs.get(_get_base_name(path)),
                history.steps[-1].output,
            )
            if found := next((other for other in candidates if other not in (None, path)), None):
                return found
        for step, pipeline in self._pipelines:
            if (pipeline.copies or not change.after) and pipeline.reads(path):
                unobserved = filter(self._is_unobserved, pipeline.paths if pipeline.copies else ())
                if (found := next(unobserved, step.output)) not in (None, path):
                    return found
        return None

    @cached_property
    def _pipelines(self) -> list[tuple[Step, Pipeline]]:
        return [
            (step, pipeline)
            for step in reversed(self._history.steps)
            for pipeline in parse_pipelines(step.command, self._roots[0])
            if pipeline.copies or step.output
        ]

    @cached_property
    def _copies(self) -> dict[Fingerprint, Path]:
        return {
            fingerprint: path
            for path, locations in self._history.locations.items()
            for location in locations
            for file in list_files(location)
            for fingerprint in read_fingerprints(file, self._sizes)
        }

    def _is_unobserved(self, path: Path) -> bool:
        """Whether a write to `path` would not count as an output."""
        root = next((root for root in self._roots if path.is_relative_to(root)), None)
        if root is None:
            return not path.is_relative_to("/dev")
        return any(
            parent.name == ".git"
            or parent in self._history.locations
            or has_cache_name(parent, True)
            for parent in (path, *path.parents)
            if root in parent.parents
        )


def _get_base_name(path: Path) -> str:
    return path.name.removesuffix("".join(path.suffixes))


def _discards_content(before: bytes, after: bytes) -> bool:
    """Whether `after` lacks most of `before`. Lines are compared first, as that is faster."""
    for split in (bytes.splitlines, TOKEN.findall):
        old, new = Counter(split(before)), Counter(split(after))
        if 2 * (old & new).total() >= old.total():
            return False
    return True
