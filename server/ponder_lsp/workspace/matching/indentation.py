"""One uniform shift of indentation, with tabs standing for spaces or the other way round."""

from collections.abc import Callable, Sequence
from math import gcd

from ponder_lsp.errors import PonderError

SPACE = " \t"
TAB_WIDTHS = (4, 2, 8, 3)


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(SPACE))]


def reindenter(
    quoted: Sequence[str],
    real: Sequence[str],
    new: Sequence[str],
    nearby: Sequence[str],
    may_shift: bool,
) -> Callable[[str], str] | None:
    """What turns the indentation of every quoted line into the real one, if one rule does."""
    theirs, ours = _indents(quoted), _indents(real)
    if len(theirs) != len(ours):
        return None
    if theirs == ours:
        return lambda line: line
    models, files = theirs + _indents(new), ours if any(ours) else _indents(nearby)
    file_has_tabs = _has_tabs(files) if any(files) else _has_tabs(models)
    # The side that indents with spaces shows how wide it takes one level to be.
    widths = [len(i) for i in (models if file_has_tabs else _indents(nearby)) if "\t" not in i]
    step = gcd(*(width - widths[0] for width in widths))
    rules = []
    for tab in TAB_WIDTHS:
        shifts = {
            len(b.expandtabs(tab)) - len(a.expandtabs(tab))
            for a, b in zip(theirs, ours, strict=True)
        }
        if len(shifts) == 1 and (may_shift or shifts == {0}):
            rules.append((tab, shifts.pop()))
    if not rules:
        return None
    tab, shift = min(rules, key=lambda rule: (rule[0] != step, rule[1] != 0))

    def reindent(line: str) -> str:
        indent = indent_of(line)
        if indent == line:
            return line
        if file_has_tabs and _has_tabs(models) and shift % tab == 0:
            # Spaces after the tabs align, and stay spaces.
            levels = len(indent) - len(indent.lstrip("\t")) + shift // tab
            if levels >= 0:
                return "\t" * levels + line.lstrip("\t")
        width = len(indent.expandtabs(tab)) + shift
        if width < 0:
            raise PonderError(
                "old_string is indented differently from the file, and new_string does not fit "
                "that shift. Send both with the file's own indentation."
            )
        tabs = width // tab if file_has_tabs else 0
        return "\t" * tabs + " " * (width - tabs * tab) + line[len(indent) :]

    return reindent


def _indents(lines: Sequence[str]) -> list[str]:
    return [indent_of(line) for line in lines if line.strip(SPACE)]


def _has_tabs(indents: Sequence[str]) -> bool:
    return any(indent.startswith("\t") for indent in indents)
