"""Finds a syntax error that an edit introduced, offline, so that the model can mend it at once."""

import importlib
import json
import re
import tomllib
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from pathlib import PurePath
lazy import symtable

lazy from tree_sitter import Language, Parser

from ponder_lsp.workspace.text import common_prefix

LARGEST_CHECKED = 300_000
"""Characters. Parsing holds the interpreter's lock, so a larger file would stall the editor."""
CHECKED_WHOLE = 20_000
"""A longer file is parsed whole only if the statements that changed do not parse by themselves."""
STATEMENT = re.compile(r"^(?!else|elif|except|finally|catch)[\w@]", re.MULTILINE)


def new_syntax_error(path: PurePath, before: str, after: str) -> str | None:
    check = CHECKS.get(path.suffix.lower())
    if check is None or len(after) > LARGEST_CHECKED:
        return None
    # In TOML, a key can clash with one that is far away.
    if len(after) > CHECKED_WHOLE and path.suffix.lower() != ".toml":
        parts = _changed_statements(before, after)
        if sum(map(len, parts)) < len(after) // 2 and not any(map(check, parts)):
            return None
    errors = check(after)
    if not errors:
        return None
    # What was wrong before may be a dialect that the grammar lacks; only what is new counts.
    known = [text for _, text in check(before)] if before.strip() else []
    if len(errors) <= len(known):
        return None
    line, text = next((error for error in errors if error[1] not in known), errors[-1])
    return f"Syntax error at line {line}: {text}"


def _changed_statements(before: str, after: str) -> tuple[str, str]:
    """Each text's top-level statements around the change, and one more on either side."""
    head = common_prefix(before, after)
    tail = common_prefix(before[head:][::-1], after[head:][::-1])
    starts = [0, 0, *(match.start() for match in STATEMENT.finditer(after, 0, head))]
    ends = [match.start() for match in islice(STATEMENT.finditer(after, len(after) - tail + 1), 2)]
    rest = len(after) - ends[1] if len(ends) == 2 else 0
    return before[starts[-2] : len(before) - rest], after[starts[-2] : len(after) - rest]


Errors = list[tuple[int, str]]


def _python(text: str) -> Errors:
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(text, "edit", "exec")
    except SyntaxError as error:
        return [(error.lineno or 1, error.msg)]
    except ValueError, RecursionError, MemoryError:
        pass
    return []


def _data(parse: Callable[[str], object], text: str) -> Errors:
    try:
        parse(text)
    except json.JSONDecodeError as error:
        return [(error.lineno, error.msg)]
    except ValueError as error:
        message, _, place = str(error).partition(" (at line ")
        return [(int(place.partition(",")[0]) if place else text.count("\n") + 1, message)]
    except RecursionError:
        pass
    return []


@cache
def _language(grammar: str, function: str) -> Language:
    return Language(getattr(importlib.import_module(f"tree_sitter_{grammar}"), function)())


def _tree(grammar: str, text: str, function: str = "language") -> Errors:
    errors = []
    source = text.encode(errors="replace")
    nodes = [Parser(_language(grammar, function)).parse(source).root_node]
    while nodes:
        node = nodes.pop()
        faulty = [child for child in reversed(node.children) if child.has_error]
        line = source.count(b"\n", 0, node.start_byte) + 1
        if node.is_missing:
            errors.append((line, f"missing {node.type}"))
        elif node.has_error and not faulty:
            near = source[node.start_byte : node.end_byte][:60].decode(errors="ignore")
            errors.append((line, "near `{}`".format(near.partition("\n")[0])))
        nodes += faulty
    return errors


CHECKS: dict[str, Callable[[str], Errors]] = {
    **dict.fromkeys((".py", ".pyi"), _python),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), partial(_tree, "javascript")),
    **dict.fromkeys(
        (".ts", ".mts", ".cts"), partial(_tree, "typescript", function="language_typescript")
    ),
    ".tsx": partial(_tree, "typescript", function="language_tsx"),
    ".go": partial(_tree, "go"),
    ".rs": partial(_tree, "rust"),
    **dict.fromkeys((".c", ".h"), partial(_tree, "c")),
    ".java": partial(_tree, "java"),
    **dict.fromkeys((".sh", ".bash"), partial(_tree, "bash")),
    **dict.fromkeys((".yaml", ".yml"), partial(_tree, "yaml")),
    ".json": partial(_data, json.loads),
    ".toml": partial(_data, tomllib.loads),
}
