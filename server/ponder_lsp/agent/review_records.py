"""Stores the records that hold file text: hunks and undo steps. They must read back exactly.

The journal holds no secret. A provider key becomes a reversible marker. A record with any other
secret, or with a deleted file's bytes, goes to an attachment, and the journal refers to it.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ponder_lsp.agent import records
from ponder_lsp.settings.secrets import Secrets
from ponder_lsp.settings.stored_keys import get_stored_markers
from ponder_lsp.workspace.hunks import Hunk
from ponder_lsp.workspace.operations import Create, Delete
from ponder_lsp.workspace.secret_files import is_secret
from ponder_lsp.workspace.undo_stack import Created, Deleted, FileChange

MARKER_PREFIX = "[hidden "
LITERAL_MARKERS = "literal_markers"
"""Set in a record in which `[hidden NAME]` is text of the file, and stands for no key."""


def encode_record(record: dict[str, Any], secrets: Secrets) -> tuple[str, bool]:
    """Returns the record as JSON, and whether it belongs in an attachment."""
    exact_line = records.dump_record(record)
    if MARKER_PREFIX in exact_line:
        exact_line = records.dump_record(record | {LITERAL_MARKERS: True})
    line, text = exact_line, "".join(_iterate_lines(record))
    for marker, key in _get_markers(secrets).items():
        line, text = line.replace(_escape_json(key), _escape_json(marker)), text.replace(key, "")
    if _contains_private_file(record) or secrets.hide(text) != text:
        return exact_line, True
    return line, False


def decode_record(record: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    if MARKER_PREFIX not in (line := json.dumps(record)):
        return record
    record = _restore_keys(line, _get_markers(secrets))
    return record if record.get(LITERAL_MARKERS) else _migrate_markers(record, secrets.values)


def _migrate_markers(record: dict[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    """Release 0.1.0 stored a key and a marker that the model had typed alike, as `[hidden NAME]`.

    In proposed text, a marker is taken for the key only if the replaced lines contain it too.
    """
    markers = {f"[hidden {name}]": key for name, key in keys.items()}
    migrated: dict[str, Any] = _restore_keys(json.dumps(record), markers)
    for stored, hunk in zip(record.get("hunks", ()), migrated.get("hunks", ()), strict=True):
        if isinstance(hunk, dict):
            replaced = {m: key for m, key in markers.items() if m in "".join(stored["old"])}
            hunk["new"] = _restore_keys(json.dumps(stored["new"]), replaced)
    if isinstance(operation := record.get("operation"), dict) and "create" in operation:
        migrated["operation"] = operation
    return migrated


def _contains_private_file(record: dict[str, Any]) -> bool:
    if "hunks" in record:
        return is_secret(record["file"])
    return any(isinstance(c, Deleted) or is_secret(c.path) for c in _iterate_changes(record))


def _iterate_lines(record: dict[str, Any]) -> Iterator[str]:
    """The file text in `record`, but for that of a deleted file."""
    operation = record.get("operation")
    operations = operation.values() if isinstance(operation, dict) else ()
    for item in (*record.get("hunks", ()), *operations, *_iterate_changes(record)):
        match item:
            case Hunk(old=old, new=new, above=above, below=below, scope=scope):
                yield from (
                    "\n".join((*scope, *above, "")),
                    *old,
                    *new,
                    "\n".join(("", *below, "")),
                )
            case Create(lines=lines) | Delete(lines=lines) | Created(lines=lines):
                yield from lines or ()


def _iterate_changes(record: dict[str, Any]) -> Iterator[FileChange]:
    for step in record.get("undo", ()):
        for item in step["files"] if isinstance(step, dict) else ():
            yield from item.values()


def _get_markers(secrets: Secrets) -> dict[str, str]:
    keys = {name: key for name, key in secrets.values.items() if secrets.hide(key) != key}
    return get_stored_markers(keys)


def _restore_keys(line: str, markers: Mapping[str, str]) -> Any:
    for marker, key in markers.items():
        line = line.replace(_escape_json(marker), _escape_json(key))
    return json.loads(line)


def _escape_json(text: str) -> str:
    return json.dumps(text)[1:-1]
