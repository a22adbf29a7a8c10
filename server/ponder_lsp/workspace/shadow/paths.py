"""Turns the real workspace's paths into the mirror's, and back."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

WORD_PATH = re.compile(r"(?<![\w./~$}):-])(~|\$HOME|\$\{HOME\})?(/[^\s'\"`;:|&<>()$*?]+)")


def place(tree: Path, real: Path) -> Path:
    """The whole real path is repeated under `tree`, so that folders keep their neighbours."""
    return tree.joinpath(re.sub(r"\W", "", real.drive), *real.parts[1:])


class Paths:
    def __init__(self, tree: Path, folders: Sequence[Path]) -> None:
        self._tree = tree
        self._folders = folders
        self._inward = {
            real: mirrored
            for folder in folders
            for real, mirrored in zip(
                _spellings(folder), _spellings(place(tree, folder)), strict=True
            )
        }
        self.outward = {mirrored: real for real, mirrored in self._inward.items()}
        self._needles = [os.fsencode(real) for real in self._inward]
        # A whole path only: not the tail of a longer one, though it may follow a flag like -I.
        self._pattern = re.compile(
            r"(?:(?<![\w.~})-])|(?<=[\s\"'=]-[A-Za-z]))(?:"
            + "|".join(map(re.escape, sorted(self._inward, key=len, reverse=True)))
            + r")(?![\w.+@-])"
        )

    def mirrored(self, real: str | Path) -> Path | None:
        path = Path(real)
        inside = any(path.is_relative_to(folder) for folder in self._folders)
        return place(self._tree, path) if inside else None

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._inward[match[0]], text)

    def command(self, command: str) -> str:
        """Also catches a path that leads into the workspace through `~` or a link."""

        def redirect(match: re.Match[str]) -> str:
            path = os.path.expanduser("~") * bool(match[1]) + match[2]
            mirrored = self.mirrored(os.path.realpath(path))
            return mirrored.as_posix() + "/" * path.endswith("/") if mirrored else match[0]

        return WORD_PATH.sub(redirect, self.text(command))

    def content(self, content: bytes) -> bytes:
        if not any(needle in content for needle in self._needles) or b"\0" in content:
            return content
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def real_content(self, content: bytes) -> bytes:
        for mirrored, real in self.outward.items():
            content = content.replace(os.fsencode(mirrored), os.fsencode(real))
        return content


def _spellings(path: Path) -> tuple[str, ...]:
    """In a URL, escaped in a string or for a shell, with forward slashes, and as it is."""
    posix = path.as_posix()
    return (
        quote(os.fsencode(posix), safe="/:"),
        str(path).replace("\\", "\\\\"),
        posix.replace(" ", "\\ "),
        re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", posix),
        posix,
        str(path),
    )
