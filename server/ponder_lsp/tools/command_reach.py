"""Whether a command's arguments reach past what allowing its program was meant to allow."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ponder_lsp.workspace.secret_files import is_secret
lazy from ponder_lsp.workspace.secret_scanner import SecretScanner

MOST_MATCHES = 2_000
RUNS_OR_REMOVES = re.compile(
    r"-(?:exec|execdir|ok|okdir|delete|toolexec|vettool|O.*)"
    r"|--(?:pre|eval|exec|config|script-shell|node-options|compress-program|hostname-bin"
    r"|upload-pack|receive-pack|open-files-in-pager|ext-diff|output)"
)
"""Options that make a harmless program start another, or destroy files."""
FOLLOWS_LINKS = {
    "grep": re.compile(r"-[A-Za-z]*[RS].*|--der.*"),
    "rg": re.compile(r"-[A-Za-z.]*L.*|--follow"),
    "find": re.compile(r"-L|-follow"),
}
"""The arguments with which a program follows the links that it finds in a directory."""
SPLITS_WORDS = re.compile(r"--word-diff-r.*|--color-words=.*")
"""With these, git prints a value in fragments, which redaction does not recognise."""


def reaches_out(
    program: str,
    arguments: Sequence[str],
    folders: Sequence[Path],
    roots: Sequence[Path],
    scanner: SecretScanner | None = None,
) -> bool:
    """`folders` holds each folder that the command may be in."""
    if scanner and scanner.has_outside_link and _follows_links(program, arguments, folders):
        return True
    for argument in arguments:
        if RUNS_OR_REMOVES.fullmatch(argument.partition("=")[0]) or SPLITS_WORDS.fullmatch(
            argument
        ):
            return True
        if program == "make" and re.match(r"[^-].*=|-\w*E", argument):
            return True  # A variable such as CC or SHELL names a program.
        for piece in _pieces(argument):
            if any(_is_off_limits(piece, folder, roots, scanner) for folder in folders):
                return True
    return False


def _follows_links(program: str, arguments: Sequence[str], folders: Sequence[Path]) -> bool:
    if program == "diff":  # It follows the links in a directory even without -r.
        return any(os.path.isdir(folder / name) for folder in folders for name in arguments)
    option = FOLLOWS_LINKS.get("grep" if program in ("egrep", "fgrep") else program)
    return option is not None and any(map(option.fullmatch, arguments))


def _pieces(argument: str) -> Iterator[str]:
    """Where a path can stand: alone, or as in -fPATH, --file=PATH, HEAD:PATH and @PATH."""
    if not re.match(r"https?://", argument):
        yield from {argument, *re.split(r"[=:,@]", argument)} - {"", os.devnull}
        if flags := re.match(r"-[A-Za-z]+", argument):
            yield from {argument[2:], argument[flags.end() :]} - {""}


def _is_off_limits(
    piece: str, folder: Path, roots: Sequence[Path], scanner: SecretScanner | None
) -> bool:
    if piece.startswith("~"):
        return True
    names = [piece]
    if re.search(r"[*?\[]", piece):
        # Classes and negations mean other things to Python, so any bracket stands for anything.
        pattern = re.sub(r"\[.*\]", "*", piece, flags=re.S)
        if re.search(r"(?:^|/)\.[*?]", pattern):
            return True  # In an old bash this matches "..".
        if _is_off_limits(re.sub(r"[*?\[]", "x", pattern), folder, roots, scanner):
            return True
        names += islice(glob.iglob(pattern, root_dir=folder), MOST_MATCHES)
    for name in names:
        path = Path(os.path.realpath(folder / name))
        root = next((root for root in roots if path.is_relative_to(root)), None)
        if not root or is_secret(path.relative_to(root)) or is_secret(Path(Path(name).name)):
            return True
        # A glob may match thousands of files, so only those that the scan has read count.
        if scanner and (
            scanner.list_secrets(path) or (name == piece and scanner.needs_approval(path))
        ):
            return True
    return len(names) > MOST_MATCHES
