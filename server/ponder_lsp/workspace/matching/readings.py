"""What the model may have meant: as written, without doubled escapes, without line numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

ESCAPE = re.compile(r"""\\(r\\n|[nt"'`\\])""")
ESCAPED = {"n": "\n", "r\\n": "\n", "t": "\t"}
NUMBERED = re.compile(r" *L?(\d{1,9})(\t|→| ?[|│] ?|: ?)")


@dataclass(frozen=True)
class Reading:
    old: str
    new: str
    whole_lines: bool = False


def readings(old: str, new: str) -> Iterator[Reading]:
    if old:
        yield Reading(old, new)
    # Real line breaks in new_string, where old_string escapes them, leave its escapes in doubt.
    in_doubt = "\n" in new and "\n" not in old and ESCAPE.search(new)
    if ESCAPE.search(old) and not in_doubt:
        yield Reading(_unescaped(old), _unescaped(new))
    yield from _unnumbered(old, new)


def _unescaped(text: str) -> str:
    return ESCAPE.sub(lambda escape: ESCAPED.get(escape[1], escape[1]), text)


def _unnumbered(old: str, new: str) -> Iterator[Reading]:
    lines = old.strip("\n").split("\n")
    prefixes = [prefix for line in lines if (prefix := NUMBERED.match(line))]
    if len(prefixes) < len(lines) or any(int(a[1]) + 1 != int(b[1]) for a, b in pairwise(prefixes)):
        return
    # Where one line has no space after the mark (`12|x`), a space on the others is indentation.
    filled = [p[2] for p, line in zip(prefixes, lines, strict=True) if line[p.end() :]]
    if not filled:
        return
    mark = min(filled, key=len)
    number = re.compile(rf"(?m)^ *L?\d+(?:{re.escape(mark)}|{re.escape(mark.rstrip())}$)")
    yield Reading(number.sub("", old), number.sub("", new), whole_lines=True)
