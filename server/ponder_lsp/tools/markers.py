"""Turns an edit of redacted text into an edit of the real text.

A marker is never looked up by its name. It keeps the value that stood at its own position, and a
marker without such a position is refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import fuzz, process

from ponder_lsp.errors import PonderError
from ponder_lsp.settings.secret_values import MIN_SECRET_LENGTH
from ponder_lsp.settings.secrets import MARKER, Secrets
from ponder_lsp.settings.value_index import Span, ValueIndex, merge_spans, replace_spans
from ponder_lsp.workspace.diff import changed_lines
from ponder_lsp.workspace.matching.replace import replaced
from ponder_lsp.workspace.text import bare, ending, split_lines

MIN_LINE_SIMILARITY = 50
PRIVATE_USE_CODES = range(0xF0000, 0xFFFFE)
DELIMITERS = " \t\r\n\"'`"


class _Slot(NamedTuple):
    """One marker in a redacted line, with the text that it stands for."""

    match: re.Match[str]
    value: str


def create_marker_error(marker: str, consequence: str) -> PonderError:
    return PonderError(
        f"{marker} is a redaction marker, not the secret's value, so {consequence}. Leave a marker "
        "on the line where it stands. Elsewhere, read the secret from its variable or file at run "
        "time, or ask the user to enter it."
    )


def refuse_markers(secrets: Secrets, text: str, consequence: str) -> None:
    if markers := secrets.find_markers(text):
        raise create_marker_error(markers[0][0], consequence)


def replace_redacted(
    original: str, spans: list[Span], old: str, new: str, replace_all: bool
) -> str:
    """The redacted `original` with `old` replaced. Neither a match nor an error tells a secret."""
    # One private-use character for each marker, so that `old` cannot match a marker's name.
    markers = dict.fromkeys(span.replacement for span in spans)
    texts = original + old + new
    unused = (chr(code) for code in PRIVATE_USE_CODES if chr(code) not in texts)
    tokens = dict(zip(markers, unused, strict=False))
    decoding = {ord(token): marker for marker, token in tokens.items()}

    def encode_markers(text: str) -> str:
        return MARKER.sub(lambda match: tokens.get(match[0], match[0]), text) if tokens else text

    # The model may know a value, from an approved file or because it chose the value.
    long_spans = (span for span in spans if span.end - span.start >= MIN_SECRET_LENGTH)
    values = ValueIndex({original[start:end]: marker for start, end, marker in long_spans})
    old = replace_spans(old, merge_spans(values.find_spans(old)))
    text, old, new = map(encode_markers, (replace_spans(original, spans), old, new))
    try:
        edited = replaced(text, old, new, replace_all)
    except PonderError as error:
        raise PonderError(str(error).translate(decoding)) from None
    return edited.translate(decoding) if decoding else edited


def restore_secrets(secrets: Secrets, original: str, spans: list[Span], edited: str) -> str:
    """`edited` with its markers restored. It is an edit of `original` with `spans` redacted."""
    if not MARKER.search(edited):
        return edited
    original_lines = split_lines(original)
    old_lines, new_lines = split_lines(replace_spans(original, spans)), split_lines(edited)
    slots = _list_slots(original, spans)
    blocks = changed_lines(old_lines, new_lines)
    removed = [index for block in blocks for index in range(block.start, block.end)]
    added = [index for block in blocks for index in range(block.new_start, block.new_end)]
    restored = list(new_lines)
    for old_index, new_index in zip(
        sorted(set(range(len(old_lines))).difference(removed)),
        sorted(set(range(len(new_lines))).difference(added)),
        strict=True,
    ):
        restored[new_index] = bare(original_lines[old_index]) + ending(new_lines[new_index])

    # A diff reports a reordered or re-indented line as removed and added.
    unpaired: dict[str, list[int]] = defaultdict(list)
    for index in reversed(removed):
        if index in slots:
            unpaired[old_lines[index].strip()].append(index)
    available: dict[int, list[_Slot]] = defaultdict(list)
    for index in added:
        if candidates := unpaired.get(new_lines[index].strip()):
            available[index] = slots.pop(candidates.pop())
    for block in blocks:
        old_indexes = [index for index in range(block.start, block.end) if index in slots]
        new_indexes = [i for i in range(block.new_start, block.new_end) if i not in available]
        for old_index, new_index in _pair_lines(
            {index: old_lines[index] for index in old_indexes},
            {index: new_lines[index] for index in new_indexes},
        ):
            available[new_index] = slots[old_index]

    literal_counts = Counter(
        marker for index in removed for marker in MARKER.findall(original_lines[index])
    )
    for index in added:
        restored[index] = _restore_line(secrets, new_lines[index], available[index], literal_counts)
    return "".join(restored)


def _list_slots(original: str, spans: list[Span]) -> dict[int, list[_Slot]]:
    """The markers of each redacted line that has a secret, by line index."""
    values: dict[int, str] = {}
    shift = 0
    for start, end, marker in spans:
        values[start + shift] = original[start:end]
        shift += len(marker) - (end - start)
    slots, line_start = {}, 0
    for index, line in enumerate(split_lines(replace_spans(original, spans))):
        markers = list(MARKER.finditer(line))
        if any(line_start + marker.start() in values for marker in markers):
            slots[index] = [_Slot(m, values.get(line_start + m.start(), m[0])) for m in markers]
        line_start += len(line)
    return slots


def _pair_lines(old_lines: dict[int, str], new_lines: dict[int, str]) -> Iterator[tuple[int, int]]:
    """The index of each old line with that of the new line that is an edit of it."""
    choices = {index: MARKER.sub("", line) for index, line in new_lines.items()}
    candidates = []
    for old_index, old_line in old_lines.items():
        context = MARKER.sub("", old_line)
        words = re.findall(r"\w{3,}", context.lower())
        for line, similarity, new_index in process.extract(context, choices, scorer=fuzz.ratio):
            is_related = not words or any(word in line.lower() for word in words)
            if is_related or similarity >= MIN_LINE_SIMILARITY:
                candidates.append((-similarity, old_index, new_index))
    paired_old, paired_new = set(), set()
    for _, old_index, new_index in sorted(candidates):
        if old_index not in paired_old and new_index not in paired_new:
            paired_old.add(old_index)
            paired_new.add(new_index)
            yield old_index, new_index


def _restore_line(
    secrets: Secrets, line: str, slots: list[_Slot], literal_counts: Counter[str]
) -> str:
    spans, slots = [], list(slots)
    # On a secret's line an unknown marker is refused too: the model has renamed the known one.
    for marker in MARKER.finditer(line) if slots else secrets.find_markers(line):
        if slot := next((s for s in slots if _is_same_position(s.match, marker)), None):
            slots.remove(slot)
            literal_counts[slot.value] -= 1
            spans.append(Span(*marker.span(), slot.value))
        elif literal_counts[marker[0]] > 0:
            literal_counts[marker[0]] -= 1
        else:
            raise create_marker_error(marker[0], "the edit was not staged")
    return replace_spans(line, spans)


def _is_same_position(old: re.Match[str], new: re.Match[str]) -> bool:
    """False if the marker became part of a longer literal, such as a URL."""
    old_prefix, new_prefix = (match.string[: match.start()] for match in (old, new))
    return old[0] == new[0] and (
        old_prefix[-1:] == new_prefix[-1:]
        or new_prefix[-1:] in DELIMITERS
        or old_prefix.rstrip(DELIMITERS) == new_prefix.rstrip(DELIMITERS)
    )
