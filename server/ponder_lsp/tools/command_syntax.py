"""Takes a command line apart with a real shell grammar, where it is plain enough to be sure of."""

import re
import shlex
from collections.abc import Iterator
from functools import cache

lazy import tree_sitter_bash
lazy from tree_sitter import Language, Node, Parser

Words = tuple[str, ...]

LONGEST = 10_000
JOINERS = frozenset({"&&", "||", "|", "|&", ";", "&"})
GROUPS = frozenset({"program", "list", "pipeline", "redirected_statement"})
HARMLESS_REDIRECT = re.compile(r"[12]?>&[12]|(?:[12&]?>>?|<) ?/dev/null")
ODD = re.compile(r"[^\S \t\n]|[\x00-\x08\x0e-\x1f\x7f]|\\\n")
"""Characters that the grammar and bash itself read differently."""
LITERAL = re.compile(r"""(?!#)(?:[^\s'"\\$`{}()<>|&;]|'[^']*'|"(?:[^"\\$`]|\\[^$`]|\$(?="))*")+""")
"""A word whose value is what it shows: no variable, substitution or brace to expand."""


class NotPlainError(Exception):
    pass


def simple_commands(line: str) -> list[Words] | None:
    """The words of each command in a list or pipeline.

    None if anything else can happen: a substitution, a redirection to a file, an assignment, a
    loop, or syntax that is not understood.
    """
    if len(line) > LONGEST or ODD.search(line):
        return None
    try:
        source = line.encode()
        root = _parser().parse(source).root_node
        if root.has_error or source[: root.start_byte].strip() or source[root.end_byte :].strip():
            return None
        return list(_commands(root, source)) or None
    except NotPlainError, RecursionError, ValueError:
        return None


def _commands(node: Node, source: bytes) -> Iterator[Words]:
    for left, right in zip(node.children, node.children[1:], strict=False):
        gap = source[left.end_byte : right.start_byte]
        if gap.strip() or (node.type == "command" and (not gap or b"\n" in gap)):
            raise NotPlainError
    if node.type in GROUPS:
        for child in node.children:
            yield from _commands(child, source)
    elif node.type == "command":
        yield tuple(_word(child) for child in node.children)
    elif node.type not in JOINERS and not (
        node.type == "file_redirect" and HARMLESS_REDIRECT.fullmatch(_text(node))
    ):
        raise NotPlainError


def _word(node: Node) -> str:
    if node.type == "variable_assignment" or not LITERAL.fullmatch(_text(node)):
        raise NotPlainError
    (word,) = shlex.split(_text(node))
    return word


def _text(node: Node) -> str:
    return (node.text or b"").decode()


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))
