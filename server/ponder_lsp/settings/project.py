"""What the user has decided about one project. It is stored outside that project."""

import json
from pathlib import Path

from ponder_lsp.errors import PonderError
from ponder_lsp.folders import project_name, state_folder, write_private


def project_folder(root: Path) -> Path:
    return state_folder() / "projects" / project_name(root)


class Decisions:
    """Named lists of strings, such as the approvals that hold always."""

    def __init__(self, root: Path) -> None:
        self._path = project_folder(root) / "decisions.json"
        self._unsaved: dict[str, list[str]] = {}

    def get(self, name: str) -> list[str]:
        return self._read().get(name, []) + self._unsaved.get(name, [])

    def add(self, name: str, *values: str) -> None:
        stored = self._read()
        stored[name] = list(dict.fromkeys([*stored.get(name, []), *values]))
        try:
            write_private(self._path, json.dumps({"format": 1, "lists": stored}, indent=1))
        except OSError:
            # With no state folder, the decision still holds while this process lives.
            self._unsaved.setdefault(name, []).extend(values)

    def _read(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads(self._path.read_bytes())["lists"])
        except OSError:
            return {}
        except ValueError, KeyError, TypeError:
            raise PonderError(f"{self._path} is damaged. Delete it, and approve anew.") from None
