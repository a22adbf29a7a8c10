"""The stored form of messages, hunks and undo steps. Changing it means a new format version."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ponder_lsp.models.model import AssistantMessage, ToolResult, UserMessage
from ponder_lsp.workspace.hunks import Hunk, State
from ponder_lsp.workspace.operations import Create, Delete, Move
from ponder_lsp.workspace.snapshots import Snapshot
from ponder_lsp.workspace.undo_stack import Created, Deleted, Moved, Step

MESSAGES = {"user": UserMessage, "assistant": AssistantMessage, "result": ToolResult}
OPERATIONS = {"create": Create, "delete": Delete, "move": Move}
DONE = {"created": Created, "deleted": Deleted, "moved": Moved}
TAGS = {kind: tag for table in (MESSAGES, OPERATIONS, DONE) for tag, kind in table.items()}


def dump_record(record: dict[str, Any]) -> str:
    return json.dumps(record, default=_to_json, separators=(",", ":"))


def _to_json(value: Any) -> Any:
    """For `json.dumps`, as its `default`."""
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return {field.name: getattr(value, field.name) for field in fields(value)}


def tagged(value: object) -> dict[str, Any]:
    return {TAGS[type(value)]: value}


def untagged(record: dict[str, Any], kinds: dict[str, Any]) -> Any:
    ((tag, value),) = record.items()
    if kinds[tag] is Deleted:
        value = value | {"content": value["content"].encode("latin-1")}
    return _parsed(kinds[tag], value)


def file_record(path: Path, now: Snapshot | None, before: Snapshot | None) -> dict[str, Any]:
    """What an earlier record holds already is named by its id, so the file grows by the change."""
    if now is None:
        return {"file": path}
    known = {hunk.id: hunk for hunk in before.hunks} if before else {}
    hunks = [
        [hunk.id, hunk.start, hunk.end, hunk.state] if _is_moved(known.get(hunk.id), hunk) else hunk
        for hunk in now.hunks
    ]
    operation: Any = now.operation and tagged(now.operation)
    if before and now.operation and now.operation is before.operation:
        operation = now.operation.id
    return {"file": path, "digest": now.digest, "hunks": hunks, "operation": operation}


def read_file_record(record: dict[str, Any], before: Snapshot | None) -> Snapshot | None:
    if "hunks" not in record:
        return None
    known = {hunk.id: hunk for hunk in before.hunks} if before else {}
    hunks = [
        replace(known[item[0]], start=int(item[1]), end=int(item[2]), state=State(item[3]))
        if isinstance(item, list)
        else _parsed(Hunk, item)
        for item in record["hunks"]
    ]
    if not all(0 <= hunk.start <= hunk.end for hunk in hunks):
        raise ValueError("a hunk ends before it starts")
    operation = record["operation"]
    if isinstance(operation, str):
        operation = before and before.operation
    elif operation is not None:
        operation = untagged(operation, OPERATIONS)
    return Snapshot(str(record["digest"]), tuple(hunks), operation)


def undo_record(now: Sequence[Step], before: Sequence[Step], is_writing: bool) -> dict[str, Any]:
    known = {id(step): index for index, step in enumerate(before)}
    items = [known[id(step)] if id(step) in known else _step_record(step) for step in now]
    return {"undo": items} | ({"writing": True} if is_writing else {})


def read_undo_record(record: dict[str, Any], before: Sequence[Step]) -> list[Step]:
    return [before[item] if isinstance(item, int) else _read_step(item) for item in record["undo"]]


def _step_record(step: Step) -> dict[str, Any]:
    return {
        "hunks": step.hunks,
        "files": list(map(tagged, step.files)),
        "directories": step.directories,
        "timestamp": step.timestamp,
    }


def _read_step(record: dict[str, Any]) -> Step:
    return Step(
        tuple(map(str, record["hunks"])),
        tuple(untagged(change, DONE) for change in record["files"]),
        tuple(map(Path, record.get("directories", ()))),
        float(record.get("timestamp", 0)),
    )


def _is_moved(before: Hunk | None, now: Hunk) -> bool:
    return before is not None and now == replace(
        before, start=now.start, end=now.end, state=now.state
    )


def _parsed(kind: Any, value: Any) -> Any:
    return _adapter(kind).validate_python(value)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
