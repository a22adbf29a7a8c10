"""Arguments written as elements around raw text: the tool code dialect, and Qwen3-Coder's."""

import re
from dataclasses import dataclass

from ponder_lsp.models.text.literals import UNFINISHED, Cursor, UnreadableError
from ponder_lsp.models.text.signatures import Action, Signature

ONE_LINE = re.compile(r"path|^(file|filename|dir|directory|url|id)$|_name$")
CDATA = re.compile(r"\s*<!\[CDATA\[(.*)\]\]>\s*", re.DOTALL)


@dataclass(frozen=True)
class Style:
    element: re.Pattern[str]
    """An opening tag, with the argument's name as its group."""
    opener: str
    closer: str
    ends: re.Pattern[str]


PLAIN = Style(
    re.compile(r"\s*<([A-Za-z_]\w{0,63})>"),
    "<{}>",
    "</{}>",
    re.compile(r"\s*(?=</(tool_code|tool_call|action)>)"),
)
QWEN = Style(
    re.compile(r"\s*<parameter=([\w-]{1,64})>"),
    "<parameter=",
    "</parameter>",
    re.compile(r"\s*</function>"),
)


def read_elements(cursor: Cursor, tool: Signature, style: Style, ended: bool) -> Action:
    values: dict[str, str] = {}
    while not cursor.match(style.ends):
        if not (element := cursor.match(style.element)):
            cursor.skip()
            raise cursor.unexpected("an argument's tag or the closing tag")
        name = element[1]
        if name in values:
            raise UnreadableError(f"{name} is given twice")
        free = tool.types.get(name, "string") == "string" and not ONE_LINE.search(name)
        start, end = cursor.at, _end(cursor, name, {name, *values}, style, free, ended)
        cursor.at = end + len(style.closer.format(name))
        written = cursor.text[start:end]
        values[name] = _unframed(written, name, style) if free else written.strip()
    return tool.bind(named=values)


def _end(cursor: Cursor, name: str, seen: set[str], style: Style, free: bool, ended: bool) -> int:
    """Free text may hold these very tags, so a closer counts only where the call can go on."""
    opener, closer = style.opener.format(name), style.closer.format(name)
    tags = re.compile(f"{re.escape(opener)}|{re.escape(closer)}")
    depth, unbalanced = 0, None
    for tag in tags.finditer(cursor.text, cursor.at):
        if tag[0] == opener:
            depth += 1
            continue
        following = style.element.match(cursor.text, tag.end())
        goes_on = style.ends.match(cursor.text, tag.end()) or (
            following and following[1] not in seen
        )
        if not free or (goes_on and depth == 0):
            return tag.start()
        if goes_on and unbalanced is None:
            unbalanced = tag.start()
        depth = max(0, depth - 1)
    # The text named an opening tag and never closed it; or else the call was cut after an example.
    if ended and unbalanced is not None and _closes_last(cursor.text, unbalanced):
        return unbalanced
    raise UnreadableError(UNFINISHED)


def _closes_last(text: str, at: int) -> bool:
    end = re.compile(r"</(tool_code|function)>\s*(</tool_call>)?[\s`]*(\Z|<|Observation)")
    return bool(end.search(text, at))


def _unframed(written: str, name: str, style: Style) -> str:
    """Without the line breaks that only set the text off from its tags."""
    if style is PLAIN and (data := CDATA.fullmatch(written)):
        return data[1]
    if not written.startswith("\n") and style is PLAIN:
        return written
    text = written.removeprefix("\n")
    head, newline, indent = text.rpartition("\n")
    if not newline or indent.strip(" \t"):
        return text
    return head + "\n" if style is PLAIN and name == "content" else head
