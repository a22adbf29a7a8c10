"""Reasoning that a server left in the reply's text, between think tags."""

import re

FENCE = r"^[ \t]{0,12}(?:`{3,20}|~{3,20})(?:[\w+#-]{1,20}(?: [^`\n]{1,80})?)?[ \t]*$"
OPENER = re.compile(r"\s*(?:<(think|thinking|reasoning)>|\[(THINK)\])")
LONE_CLOSER = r"(?<![`'\" ])</think>|(?<= )</think>(?=[ \t]*(?:\n|\Z))|<think>"


def split_thinking(text: str) -> tuple[str, int | None]:
    """The reasoning that opens the reply, and where the rest starts: None if it never does."""
    opener = OPENER.match(text)
    if opener is None:
        return "", 0
    closer = f"</{opener[1]}>" if opener[1] else "[/THINK]"
    end = text.find(closer, opener.end())
    if end < 0:
        return text[opener.end() :].strip(), None
    return text[opener.end() : end].strip(), end + len(closer)


def lone_closer(text: str) -> re.Match[str] | None:
    """A closing tag whose opening tag was part of the prompt."""
    found = outside_code(text, LONE_CLOSER, 0) if "</think>" in text else None
    return found if found and found[0] == "</think>" else None


def outside_code(text: str, pattern: str, start: int) -> re.Match[str] | None:
    """The first match that is not in a fenced block."""
    fenced = False
    for found in re.compile(rf"(?P<fence>{FENCE})|{pattern}", re.M).finditer(text, start):
        if found["fence"]:
            fenced = not fenced
        elif not fenced:
            return found
    return None
