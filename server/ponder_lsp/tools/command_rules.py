"""Which commands may run unasked, and what "always" stores for one that had to ask."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from ponder_lsp.tools.command_reach import reaches_out
from ponder_lsp.tools.command_syntax import Words, simple_commands
lazy from ponder_lsp.workspace.secret_scanner import SecretScanner

PREFIX, EXACT = "command ", "exact command "

ANY_ARGUMENTS = frozenset(
    {
        *("ls", "cat", "head", "tail", "wc", "grep", "rg", "find", "diff", "echo", "pwd", "which"),
        *("pytest", "unittest", "ruff", "mypy", "pyright", "black", "isort", "flake8", "pylint"),
        *("tsc", "eslint", "prettier", "jest", "vitest", "mocha", "rspec", "rubocop", "phpunit"),
        *("gofmt", "rustfmt", "shellcheck"),
    }
)
"""Programs that do one job whatever their arguments."""
BY_SUBCOMMAND = {
    "git": "status diff log show blame grep ls-files rev-parse",
    "cargo": "test build check clippy fmt bench doc nextest",
    "go": "test build vet fmt",
    "dotnet": "test build format",
    "swift": "test build",
    "mix": "test compile format",
    "deno": "test check lint fmt",
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "test"),
    **dict.fromkeys(("mvn", "mvnw", "gradle", "gradlew"), "test build check compile verify"),
}
RUNNERS = (
    ("uv", "run"),
    ("poetry", "run"),
    ("pdm", "run"),
    ("pnpm", "exec"),
    ("bundle", "exec"),
    ("npx",),
)
PYTHON = re.compile(r"python[\d.]*|py")
NAME = re.compile(r"\w[\w:.-]*")


class CommandRules:
    def __init__(
        self,
        line: str,
        roots: Sequence[Path],
        bash: bool = True,
        scanner: SecretScanner | None = None,
    ) -> None:
        self._scanner = scanner
        self._line = line
        self._roots = roots
        # cmd.exe has other quotes and variables than the grammar that we read.
        self._parts = simple_commands(line) if bash or not re.search(r"['%^!\"\n]", line) else None

    def allowed(self, prefixes: Sequence[str], stored: Sequence[str] = ()) -> bool:
        """Whether each part is allowed, by the `allow` setting or by a stored rule."""
        if self._line.strip() in prefixes:
            return True
        starts = [
            *prefixes,
            *(rule.removeprefix(PREFIX) for rule in stored if rule.startswith(PREFIX)),
        ]
        known = list(_split(starts))
        parts = self._placed()
        return bool(parts) and all(
            (EXACT + shlex.join(words) in stored and not self._reaches_out(words, 1, folders))
            or any(
                words[: len(start)] == start and not self._reaches_out(words, len(start), folders)
                for start in known
            )
            for words, folders in parts
        )

    def to_store(self) -> tuple[str, ...]:
        """The narrowest useful rules that allow this command; none where no rule could."""
        rules = tuple(dict.fromkeys(_rule(words) for words, _ in self._placed()))
        return rules if self.allowed((), rules) else ()

    def _placed(self) -> list[tuple[Words, list[Path]]]:
        """Each part with the folders that it may run in. A `cd` within the workspace is no part."""
        folders = list(self._roots[:1])
        placed = []
        for words in self._parts or ():
            if words[0] not in ("cd", "pushd", "popd"):
                placed.append((words, folders))
            elif (
                words[0] == "cd"
                and len(words) == 2
                and len(folders) < 16
                and not re.search(r"^-|^$|[*?\[]", words[1])
                and not self._reaches_out(words, 1, folders)
            ):
                folders = [*folders, *(Path(os.path.normpath(f / words[1])) for f in folders)]
            else:
                return []
        return placed

    def _reaches_out(self, words: Words, start: int, folders: Sequence[Path]) -> bool:
        return reaches_out(
            PurePath(words[0]).name, words[start:], folders, self._roots, self._scanner
        )


def describe(rules: Sequence[str]) -> str:
    starts = [f"`{rule.removeprefix(PREFIX)} …`" for rule in rules if rule.startswith(PREFIX)]
    exact = "exactly the rest" if starts else "exactly this"
    return ", ".join(starts + [exact] * (len(starts) < len(rules)))


def _split(prefixes: Sequence[str]) -> Iterator[Words]:
    for prefix in prefixes:
        with suppress(ValueError):
            if words := tuple(shlex.split(prefix)):
                yield words


def _rule(words: Words) -> str:
    length = _job_length(words)
    return PREFIX + shlex.join(words[:length]) if length else EXACT + shlex.join(words)


def _job_length(words: Words) -> int:
    """How many words name what the command does; 0 where its arguments may change that."""
    program, second, third = (PurePath(words[0]).name if words else ""), *(*words[1:3], "", "")[:2]
    if program in ANY_ARGUMENTS:
        return 1
    if second in BY_SUBCOMMAND.get(program, "").split():
        return 2
    if program in ("npm", "pnpm", "yarn", "bun") and second == "run" and NAME.fullmatch(third):
        return 3
    if program == "node" and second == "--test":
        return 2
    runner = next((len(r) for r in RUNNERS if (program, second)[: len(r)] == r), 0)
    if PYTHON.fullmatch(program) and second == "-m":
        runner = 2
    inner = runner and _job_length(words[runner:])
    return inner and runner + inner
