"""The shadow that works everywhere: a synced copy in the cache folder."""

import marshal
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ponder_lsp.workspace.shadow import files
from ponder_lsp.workspace.shadow.areas import Area
from ponder_lsp.workspace.shadow.backend import Job, Launch
from ponder_lsp.workspace.shadow.changes import Sorter, Written
from ponder_lsp.workspace.shadow.paths import Paths, place
from ponder_lsp.workspace.shadow.replica import Ledger, Replica
from ponder_lsp.workspace.shadow.slots import Slot
from ponder_lsp.workspace.shadow.staging import Snapshot, Staging

FORMAT = 1
EDITABLE_INSTALL = re.compile(r"\bpip[\d.]* .*\s(?:-[a-zA-Z]*e|--editable)\b")


class Mirror:
    shared = True

    def __init__(self, roots: Sequence[Path], areas: tuple[Area, ...]) -> None:
        self.areas = areas
        self._roots = roots
        self.slot = Slot(roots[0], "m")
        self._tree = self.slot.folder / "tree"
        self._paths = Paths(self._tree, [area.path for area in areas])
        self._ledgers = self._load()
        self._replicas = [
            Replica(area, self._tree, self._paths, ledgers)
            for area, ledgers in zip(areas, self._ledgers, strict=True)
        ]
        self._staged: Snapshot = {}
        self._pulled = self._unsaved = self._left_over = False
        self._outside: dict[Path, int | None] = {}
        """The stamp of each file in the tree that is in no area."""
        self._collect_outside(Written())
        self.reset()

    def refresh(self, job: Job) -> list[str]:
        starting = self._left_over
        if starting:
            for replica in self._replicas:
                replica.restore_all()
            self._left_over = False
        if any([replica.pull(job) for replica in self._replicas]):  # noqa: C419
            self._pulled = self._unsaved = True
        if starting:
            self._save()
        lacks = []
        for replica in self._replicas:
            top = replica.area.path
            lacks += [
                f"{top}{folder} is left out of the shadow: it is over {job.limit_mb:,} MB "
                "(mirror_limit_mb). A command that needs it must run with in_place."
                for folder in sorted(replica.too_large)
            ]
            lacks += [
                f"The build configured in {top}{folder} is tied to that path, and is left out of "
                "the shadow. Configure it again there."
                for folder in replica.configured
            ]
        return lacks

    def launch(self, real: Launch, staged: Snapshot, background: bool) -> Launch:
        laid, waited = self._staging.lay(staged, self, self._pulled)
        self._staged, self._pulled = staged, False
        for path in laid:
            replica = self._replica(path)
            replica.account_for(replica.name(path))
        *shell, command = real.program
        environment = {name: self._paths.text(value) for name, value in real.environment.items()}
        projects = [r for r in self._replicas if r.area.kind == "project"]
        for name, values in {
            "PYTHONPATH": [Path(__file__).with_name("startup")],
            "_PONDER_MIRRORS": [path for r in projects for path in (r.area.path, r.folder)],
            "GIT_CEILING_DIRECTORIES": [self._tree],
        }.items():
            entries = [*map(str, values), environment.get(name)]
            environment[name] = os.pathsep.join(filter(None, entries))
        if EDITABLE_INSTALL.search(command):
            # A virtual environment is copied. Any other would be left pointing at this mirror.
            environment["PIP_REQUIRE_VIRTUALENV"] = "1"
        return Launch(
            [*shell, self._paths.command(command)],
            self.locate(real.folder),
            environment,
            self._paths.outward,
            self._collect,
            waited,
        )

    def reset(self) -> None:
        self._staging = Staging(self._roots)
        self._left_over = True

    def close(self) -> None:
        with suppress(OSError):
            self._save()
        self.slot.release()

    def locate(self, path: Path) -> Path:
        return place(self._tree, path)

    def put(self, path: Path, content: bytes, mode: int) -> None:
        replica, target = self._replica(path), self.locate(path)
        if replica.rewrites(replica.name(path)):
            content = self._paths.content(content)
        files.make_way(self._tree, target.parent)
        # Writing the same text again would wake a dev server that watches the file.
        if not files.holds(target, content, mode):
            files.write(target, content, mode)

    def erase(self, path: Path) -> None:
        target = self.locate(path)
        if os.path.lexists(target):
            files.make_way(self._tree, target.parent)
            files.remove(target)

    def _collect(self) -> Written:
        written = Written()
        for replica in self._replicas:
            sorter = Sorter(
                replica.area,
                replica.folder,
                self._staged,
                written,
                replica.saved_since,
                self._paths.real_content,
            )
            for name, exists in replica.changed().items():
                path = Path(f"{replica.area.path}{name}")
                if sorter.is_git(path):
                    written.git.add(path.name)
                    replica.restore(name)
                elif sorter.keeps_ignored(path) or sorter.keeps(path, exists):
                    continue
                elif path not in sorter.texts:
                    replica.restore(name)
            if written.git - {"index"}:
                # Empty folders count too: git takes one for a rebase in progress.
                replica.restore_where(sorter.is_git)
            self._staging.record(sorter.texts, self)
        self._collect_outside(written)
        return written

    def _collect_outside(self, written: Written) -> None:
        """A relative path that leaves the workspace, such as `../data`, stays in the mirror."""
        copies = {replica.folder for replica in self._replicas}
        parents = {
            p: real
            for r in self._replicas
            for p, real in zip(r.folder.parents, r.area.path.parents, strict=False)
        }
        for parent, real_parent in parents.items():
            entries = {parent / name for name in files.names_in(parent)} - copies - parents.keys()
            for location in (file for entry in entries for file in files.list_files(entry)):
                if (stamp := files.stamp_of(location)) != self._outside.get(location):
                    self._outside[location] = stamp
                    path = real_parent / location.relative_to(parent)
                    written.outputs[path] = location
                    written.dropped[path] = "it is outside the workspace"

    def _replica(self, path: Path) -> Replica:
        return next(r for r in self._replicas if path.is_relative_to(r.area.path))

    def _identity(self) -> list[object]:
        return [FORMAT, str(self._tree), *(str(area.path) for area in self.areas)]

    def _load(self) -> list[list[Ledger]]:
        """A ledger may be out of date, as after a crash: a copy is checked before it is trusted."""
        with suppress(OSError, ValueError, EOFError, TypeError):
            identity, ledgers = marshal.loads((self.slot.folder / "ledger").read_bytes())
            if identity == self._identity() and self._tree.is_dir():
                return list(ledgers)
        files.remove(self._tree)
        self._tree.mkdir()
        return [[{}, {}] for _ in self.areas]

    def _save(self) -> None:
        if self._unsaved:
            draft = self.slot.folder / "ledger.new"
            draft.write_bytes(marshal.dumps((self._identity(), self._ledgers)))
            draft.replace(self.slot.folder / "ledger")
            self._unsaved = False
