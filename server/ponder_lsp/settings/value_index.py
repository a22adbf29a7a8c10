"""Finds any of thousands of strings in a text, in time linear in the text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

MAX_DIRECT_SEARCHES = 32
"""Up to this many values, one `str.find` for each is faster than the n-gram table."""
GRAM_LENGTH, GRAM_STRIDE = 5, 4
MIN_INDEXED_LENGTH = GRAM_LENGTH + GRAM_STRIDE - 1
MAX_SEPARATOR_LENGTH = 40

WORD = re.compile(r"\w+")
SEPARATOR = re.compile(rf"[^\w\n]{{1,{MAX_SEPARATOR_LENGTH}}}")


class Span(NamedTuple):
    start: int
    end: int
    replacement: str


class ValueIndex:
    """Maps values to their replacements. One thread may add while others search."""

    def __init__(self, replacements: Mapping[str, str] | None = None) -> None:
        self._replacements: dict[str, str] = {}
        self._direct_values: list[str] = []
        self._grams: dict[str, frozenset[tuple[int, int]]] = {}
        """For each n-gram, its offset in a value and that value's length."""
        self._replacements_by_label: dict[str, dict[str, str]] = {}
        self._lengths_by_label: dict[str, list[int]] = {}
        self._sorted_values: list[str] = []
        self._is_sorted = True
        self._max_length = 0
        for value, replacement in (replacements or {}).items():
            self.add(value, replacement)

    def add(self, value: str, replacement: str, label: str = "") -> None:
        """With a `label`, `value` matches only after that word and a separator, such as `=`."""
        table = self._replacements_by_label.setdefault(label, {}) if label else self._replacements
        if value in table:
            return
        table[value] = replacement
        self._sorted_values.append(value)
        self._is_sorted, self._max_length = False, max(self._max_length, len(value))
        if label:
            lengths = {*self._lengths_by_label.get(label, ()), len(value)}
            self._lengths_by_label[label] = sorted(lengths, reverse=True)
        elif len(table) <= MAX_DIRECT_SEARCHES or len(value) < MIN_INDEXED_LENGTH:
            self._direct_values.append(value)
        else:
            for offset in range(GRAM_STRIDE):
                gram = value[offset : offset + GRAM_LENGTH]
                self._grams[gram] = self._grams.get(gram, frozenset()) | {(offset, len(value))}

    def find_spans(self, text: str) -> list[Span]:
        """Every occurrence, unordered and possibly overlapping."""
        spans = []
        for value in self._direct_values:
            start = text.find(value)
            while start >= 0:
                spans.append(Span(start, start + len(value), self._replacements[value]))
                start = text.find(value, start + len(value))
        if self._grams:
            spans += self._find_indexed_spans(text)
        if self._lengths_by_label:
            spans += self._find_labelled_spans(text)
        return spans

    def find_incomplete_start(self, text: str) -> int:
        """The offset of the longest suffix of `text` that is a prefix of a value."""
        if not self._is_sorted:
            self._sorted_values.sort()
            self._is_sorted = True
        values = self._sorted_values
        for start in range(max(text.rfind("\n") + 1, len(text) - self._max_length), len(text)):
            index = bisect_left(values, suffix := text[start:])
            if index < len(values) and values[index].startswith(suffix):
                return start
        return len(text)

    def _find_indexed_spans(self, text: str) -> Iterator[Span]:
        grams = self._grams
        for position in range(0, len(text), GRAM_STRIDE):
            if (gram := text[position : position + GRAM_LENGTH]) in grams:
                for offset, length in grams[gram]:
                    start = position - offset
                    value = text[start : start + length]
                    if start >= 0 and len(value) == length and value in self._replacements:
                        yield Span(start, start + length, self._replacements[value])

    def _find_labelled_spans(self, text: str) -> Iterator[Span]:
        for word in self._find_labels(text):
            # A word diff prints the old and the new value after one label.
            position = word.end()
            while span := self._match_labelled_value(text, position, word[0]):
                yield span
                position = span.end

    def _find_labels(self, text: str) -> Iterator[re.Match[str]]:
        labels = self._lengths_by_label
        if len(labels) > MAX_DIRECT_SEARCHES:
            yield from (word for word in WORD.finditer(text) if word[0] in labels)
            return
        for label in filter(text.__contains__, tuple(labels)):
            # With the literal first, `re` searches for it instead of trying each position.
            yield from re.finditer(rf"{label}(?<!\w{label})(?!\w)", text)

    def _match_labelled_value(self, text: str, position: int, label: str) -> Span | None:
        separator = SEPARATOR.match(text, position)
        replacements = self._replacements_by_label[label]
        for start in range(position + 1, separator.end() + 1) if separator else ():
            for length in self._lengths_by_label[label]:
                value = text[start : start + length]
                if value in replacements and not WORD.match(text, start + length):
                    return Span(start, start + len(value), replacements[value])
        return None


def merge_spans(spans: list[Span]) -> list[Span]:
    """Sorted and disjoint. Overlapping spans become one, with the first one's replacement."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = merged[-1]._replace(end=span.end)
    return merged


def replace_spans(text: str, spans: list[Span], position: int = 0) -> str:
    """`text` from `position` on, with the sorted, disjoint `spans` replaced."""
    segments: list[str] = []
    for start, end, replacement in spans:
        segments += (text[position:start], replacement)
        position = end
    return "".join(segments) + text[position:]
