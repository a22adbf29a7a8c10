"""Which paths a command line names. An estimate, which must not be used for approvals."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

COPY_PROGRAMS = frozenset(
    {"mv", "cp", "ln", "install", "rsync", "scp", "cat", "tar", "zip", "7z"}
    | {"gzip", "bzip2", "xz", "zstd"}
)
DELETE_PROGRAMS = frozenset({"rm", "unlink", "truncate"})
INTERPRETERS = re.compile(r"python[\d.]*|node|ruby|perl|(ba|z)?sh")


@dataclass
class Pipeline:
    arguments: list[Path] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    """The arguments and the targets of redirections."""
    copies: bool = False

    def reads(self, path: Path) -> bool:
        """`pytest tests` does not count for the files in that directory, but `tar c tests` does."""
        candidates = [path, *path.parents] if self.copies else [path]
        return any(
            candidate == argument
            or (
                len(candidate.parts) == len(argument.parts)
                and fnmatchcase(str(candidate), str(argument))
            )
            for argument in self.arguments
            for candidate in candidates
        )


def parse_pipelines(command: str, directory: Path) -> Iterator[Pipeline]:
    """`directory` is the working directory at the start of `command`."""
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    pipeline, program, previous = Pipeline(), "", ""
    with suppress(ValueError):  # An unbalanced quote, as in a here-document.
        for word in lexer:
            if word and not word.strip("();<>|&\n"):
                if "<" not in word and ">" not in word:
                    program = ""
                    if word != "|":
                        yield pipeline
                        pipeline = Pipeline()
            elif not program and ">" not in previous:
                if word not in ("do", "then", "else", "git", "{") and "=" not in word:
                    program = os.path.basename(word)
                    pipeline.copies |= program in COPY_PROGRAMS
            elif not word.startswith("-") or "=" in word:
                name = word.partition("=")[2] if word.startswith("-") else word
                path = _resolve_word(name, directory)
                if program == "cd":
                    directory = path
                elif program not in DELETE_PROGRAMS and not INTERPRETERS.fullmatch(previous):
                    pipeline.paths.append(path)
                    pipeline.arguments += [] if ">" in previous else [path]
            previous = word
    yield pipeline


def _resolve_word(word: str, directory: Path) -> Path:
    """Variables may hold secrets, so they are not expanded. A path in one counts as absolute."""
    word = re.sub(r"^\$(PWD\b|\{PWD\})", ".", word)
    word = f"/{word}" if word.startswith(("$", "~")) else word
    return Path(os.path.normpath(directory / word))
