"""Redaction: replaces secrets with markers in everything that is sent, shown, logged or stored."""

import copy
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import is_dataclass, replace
from typing import Any

from ponder_lsp.settings.private_keys import BLOCK_PREFIX, find_key_blocks
from ponder_lsp.settings.secret_values import MIN_SECRET_LENGTH, Secret, is_placeholder
from ponder_lsp.settings.value_index import Span, ValueIndex, merge_spans, replace_spans

PRIVATE_KEY_NAME = "PRIVATE_KEY"
MARKER = re.compile(r"\[hidden [\w.+-]{1,80}\]")
STREAM_CONTEXT_LENGTH = 200
"""Characters of emitted text that a stream keeps, for a value that is found by its label."""
MAX_BUFFERED_LENGTH = 65_536

BEGIN_LINE_PREFIX = re.compile(r"-{1,5}\Z|-----B[A-Z0-9 ]{0,60}-{0,4}\Z")


class ApprovedText(str):
    """Text that the user approved for the model. `hide` redacts only provider keys in it."""

    def __str__(self) -> str:
        return self  # The type must survive `str(error)`.


def format_marker(name: str) -> str:
    return f"[hidden {re.sub(r'[^\w.+-]+', '_', name)[-80:] or 'value'}]"


class Secrets:
    """Provider keys, the values passed to `add`, and any private key block."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self.values: Mapping[str, str] = {}
        """Each configured provider key under its name."""
        self._key_index, self._value_index = ValueIndex(), ValueIndex()
        self._markers = {format_marker(PRIVATE_KEY_NAME)}
        self._added_groups: set[frozenset[Secret]] = set()
        self._approved_values: frozenset[str] = frozenset()
        self._hides_key_blocks = True
        self.set_keys(values or {})

    def set_keys(self, values: Mapping[str, str]) -> None:
        """Replace `values`. Earlier keys stay redacted."""
        self.values = values
        for name, key in values.items():
            if len(key) >= MIN_SECRET_LENGTH and not is_placeholder(key):
                self._index_secret(self._key_index, Secret(key, name))

    def add(self, secrets: Iterable[Secret]) -> None:
        """Redact `secrets` from now on. Adding the same frozenset again takes constant time."""
        group = frozenset(secrets)
        if group not in self._added_groups:
            self._added_groups.add(group)
            for secret in sorted(group):
                self._index_secret(self._value_index, secret)

    def exempt(self, approved: Iterable[Secret], key_blocks: bool) -> Secrets:
        """A view that shows `approved`, and private key blocks if `key_blocks`, but no key."""
        view = copy.copy(self)
        view._approved_values = frozenset(
            variant for secret in approved for variant in _list_encodings(secret.value)
        )
        view._hides_key_blocks = not key_blocks
        return view

    def hide(self, value: Any, keep_approved: bool = True) -> Any:
        """Text, JSON or a dataclass, with a marker in place of each secret."""

        def redact_text(text: str) -> str:
            if keep_approved and isinstance(text, ApprovedText):
                return ApprovedText(self.hide_keys(text))
            return _replace_text(text, self.find_spans(text))

        return _map_strings(value, redact_text)

    def hide_keys(self, value: Any) -> Any:
        """As `hide`, for provider keys only: the user must see what they approve or accept."""
        return _map_strings(value, lambda text: _replace_text(text, self.find_key_spans(text)))

    def scrub(self, environment: Mapping[str, str]) -> dict[str, str]:
        """An environment for a child process, without provider keys."""
        return {
            name: value
            for name, value in environment.items()
            if name not in self.values and (not self.find_key_spans(value) or _is_path_list(value))
        }

    def find_markers(self, text: str) -> list[re.Match[str]]:
        """The markers in `text` that stand for a known secret."""
        return [match for match in MARKER.finditer(text) if match[0] in self._markers]

    def find_key_spans(self, text: str) -> list[Span]:
        return merge_spans(self._key_index.find_spans(text))

    def find_spans(self, text: str) -> list[Span]:
        """The sorted, disjoint spans that `hide` replaces. None contains a newline."""
        spans = self._value_index.find_spans(text)
        if self._hides_key_blocks:
            spans += (
                Span(start, end, format_marker(PRIVATE_KEY_NAME))
                for block in find_key_blocks(text)
                for start, end in block.body_lines
            )
        if self._approved_values:
            spans = [s for s in spans if text[s.start : s.end] not in self._approved_values]
        if spans := self._key_index.find_spans(text) + spans:
            # A marker replaces itself, so that redacting twice cannot corrupt it.
            spans += (Span(*match.span(), match[0]) for match in self.find_markers(text))
        return [s for s in merge_spans(spans) if text[s.start : s.end] != s.replacement]

    def find_incomplete_start(self, text: str) -> int:
        """The offset from which appended text could complete a secret."""
        starts = [i.find_incomplete_start(text) for i in (self._key_index, self._value_index)]
        if self._hides_key_blocks:
            starts += (block.start for block in find_key_blocks(text) if block.is_open)
            if prefix := BEGIN_LINE_PREFIX.search(text, max(0, len(text) - 8 * len(BLOCK_PREFIX))):
                starts.append(prefix.start())
        return min(starts)

    def _index_secret(self, index: ValueIndex, secret: Secret) -> None:
        self._markers.add(marker := format_marker(secret.name))
        for variant in _list_encodings(secret.value):
            index.add(variant, marker, secret.label)


class ReplacementStream:
    """Replaces the matches of `source` in chunked text, wherever the chunks are split."""

    def __init__(self, source: Secrets | ValueIndex) -> None:
        self._source = source
        self._context = self._buffer = ""

    def push(self, chunk: str, is_last: bool = False) -> str:
        """The text that is safe to emit now. The rest is buffered until the next call."""
        text, start = self._context + self._buffer + chunk, len(self._context)
        end = len(text) if is_last else self._source.find_incomplete_start(text)
        end = max(end, start, len(text) - MAX_BUFFERED_LENGTH)
        spans = [span for span in merge_spans(self._source.find_spans(text)) if span.end > start]
        if split_span := next((span for span in spans if span.start < end < span.end), None):
            is_too_long = len(text) - split_span.start > MAX_BUFFERED_LENGTH
            end = split_span.end if is_too_long else max(split_span.start, start)
        context = text[max(0, end - STREAM_CONTEXT_LENGTH) : end].rpartition("\n")[2]
        self._context, self._buffer = "" if is_last else context, text[end:]
        return replace_spans(text[:end], [span for span in spans if span.end <= end], start)


def _list_encodings(value: str) -> set[str]:
    """`value` as it is, and as JSON and Python print it."""
    return {value, json.dumps(value)[1:-1], repr(value)[1:-1]}


def _is_path_list(value: str) -> bool:
    """A key that is part of `PATH` or of a path is a directory's name, and no secret."""
    return "://" not in value and any(map(os.path.isabs, value.split(os.pathsep)))


def _replace_text(text: str, spans: list[Span]) -> str:
    return replace_spans(text, spans) if spans else text


def _map_strings(value: Any, transform: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return transform(value)
    if isinstance(value, dict):
        return {name: _map_strings(item, transform) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_map_strings(item, transform) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **_map_strings(vars(value), transform))
    return value
