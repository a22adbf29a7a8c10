"""From a file's wanted text to the tool call that stages it, and checks on the way there."""

import ast
import re
import sys
import warnings
from dataclasses import dataclass

from ponder_lsp.models.constrained.lexing import (
    NAME,
    essence,
    indent_of,
    language,
    masked,
    split_lines,
)
from ponder_lsp.models.constrained.outline import outline
from ponder_lsp.models.model import Call
from ponder_lsp.models.values import new_id


@dataclass(frozen=True)
class Change:
    file: str
    before: str
    after: str

    def call(self) -> Call:
        if not self.before.strip():
            return call("write_to_file", file_path=self.file, content=self.after)
        old, new = difference(self.before, self.after)
        return call("replace_in_file", file_path=self.file, old_string=old, new_string=new)


def call(tool: str, **arguments: object) -> Call:
    return Call(new_id(), tool, arguments)


def difference(before: str, after: str) -> tuple[str, str]:
    """Whole lines that each stand once in their text, so the edit can also be taken back."""
    old, new = split_lines(before), split_lines(after)
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[~n] != new[~n]), shortest - head)
    step = 1
    while True:
        found, put = ("".join(lines[head : len(lines) - tail]) for lines in (old, new))
        if not (head or tail) or (_stands_once(found, before) and _stands_once(put, after)):
            return found, put
        head, tail, step = max(head - step, 0), max(tail - step, 0), step * 2


def _stands_once(part: str, text: str) -> bool:
    return bool(part.strip()) and text.find(part) == text.rfind(part)


def spliced(text: str, start: int, end: int, new: str) -> str:
    """With the lines `start` up to `end` replaced. A missing final newline stays missing."""
    lines = split_lines(text if text.endswith("\n") or not text else text + "\n")
    result = "".join([*lines[:start], new, *lines[end:]])
    return result if text.endswith("\n") or not text else result.removesuffix("\n")


def shifted(file: str, code: str, old: str, new: str) -> str:
    """With the indent `old` swapped for `new`, except in lines of a string that are data."""
    rows, inside = [], False
    for line, bare in zip(split_lines(code), masked(file, code).split("\n"), strict=False):
        moves = line.strip() and not inside and line.startswith(old)
        rows.append(new + line[len(old) :] if moves else line)
        quotes = re.findall(r'"""|\'\'\'' if language(file) == "python" else r"`", line)
        if len(quotes) % 2 and language(file):
            inside = not inside and bool(bare.strip())
    return "".join(rows)


def indented_like(original: str, code: str) -> str:
    """Models write spaces, whatever they were shown."""
    if not re.search(r"^\t", original, re.MULTILINE) or re.search(r"^\t", code, re.MULTILINE):
        return code
    unit = min(filter(None, (len(indent_of(row)) for row in code.split("\n"))), default=4)
    return re.sub(r"(?m)^ +", lambda spaces: "\t" * (len(spaces[0]) // unit), code)


def does_the_same(file: str, old: str, new: str) -> bool:
    """Whether two versions differ only in remarks, layout and, in Python, spare brackets."""
    bare = [essence(file, text) for text in (old, new)]
    if language(file) == "python" and is_sound(file, old) and is_sound(file, new):
        with warnings.catch_warnings(action="ignore"):
            bare = [essence(file, ast.unparse(ast.parse(text))) for text in (old, new)]
    return bare[0] == bare[1]


def is_sound(file: str, text: str) -> bool:
    """Python must parse; elsewhere the brackets must pair up."""
    if language(file) != "python":
        code = masked(file, text) if language(file) else ""
        return all(code.count(left) == code.count(right) for left, right in ("()", "[]", "{}"))
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError, ValueError, RecursionError:
        return False
    return True


def with_imports(file: str, before: str, after: str) -> str:
    """A model that writes one function cannot import the standard module that it reaches for."""
    if language(file) != "python" or not is_sound(file, after):
        return after
    code = masked(file, after)
    reached = set(re.findall(r"(?<![\w.])(\w+)\.\w", code)) & sys.stdlib_module_names
    known = set(NAME.findall(masked(file, before))) | set(re.findall(r"\b(\w++)(?!\.)", code))
    if not (missing := sorted(reached - known)):
        return after
    first = next((piece.start for piece in outline(file, after) if piece.name), 0)
    above = split_lines(after)[:first]
    bare = code.split("\n")[:first]
    imports = [n for n, row in enumerate(bare) if re.match(r"import |from (?!__future__)", row)]
    while not imports and above and (not above[-1].strip() or above[-1].startswith("@")):
        above.pop()
    at = imports[0] if imports else len(above)
    lines = "".join(f"import {module}\n" for module in missing)
    return spliced(after, at, at, lines if imports else f"\n{lines}" if at else f"{lines}\n\n")
