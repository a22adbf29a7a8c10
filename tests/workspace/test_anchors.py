"""A hunk stays in its function, or is a conflict, however the editor reports a change."""

import os
from collections import Counter

import pytest

from ponder_lsp.workspace.document import Document
from ponder_lsp.workspace.hunks import Patch, applied, between
from ponder_lsp.workspace.text import split_lines
from ponder_lsp.workspace.workspace import Workspace
from tests.workspace.programs import INCREMENTAL_REPORTS, REPORTS, Program, report_change

SEED_COUNT = int(os.environ.get("ANCHOR_SEEDS", "150"))


@pytest.mark.parametrize("report", REPORTS)
def test_hunk_after_block_edits_is_in_its_function_or_conflicts(report):
    states = Counter()
    for seed in range(SEED_COUNT):
        program = Program(seed, report)
        program.make_random_edits()
        states.update(hunk.state for hunk in program.hunks)
    assert states["pending"] > SEED_COUNT / 4 and states["conflict"] > SEED_COUNT / 4


@pytest.mark.parametrize("report", [*INCREMENTAL_REPORTS, "whole_text"])
def test_conflict_after_undo_of_function_deletion_is_pending(report):
    for seed in range(SEED_COUNT):
        program = Program(seed, report)
        start, end = program.choose_function()
        rows, expected = program.rows[start:end], [(h.start, h.state) for h in program.hunks]
        program.edit(start, end, [])
        program.edit(start, start, rows)
        program.verify()
        if report == "exact":
            assert [(hunk.start, hunk.state) for hunk in program.hunks] == expected, seed


def test_insertion_after_typing_in_function_bodies_does_not_conflict():
    for seed in range(SEED_COUNT):
        program = Program(seed, "exact")
        program.hunks = [hunk for hunk in program.hunks if hunk.start == hunk.end]
        for _ in range(10):
            program.type_statement()
            program.verify()
            assert all(hunk.state in ("pending", "accepted") for hunk in program.hunks), seed


ADD = "def add(item):\n    items.append(item)\n    save()\n"
REMOVE = "def remove(item):\n    items.remove(item)\n    save()\n"
BASE = f"{ADD}\n{REMOVE}"
PROPOSED = f"{BASE}    log(item)\n"


def apply_versions(report, base, proposed, versions):
    lines = split_lines(base)
    hunks = between(lines, split_lines(proposed))
    for after in map(split_lines, versions):
        lines, hunks = after, report_change(report, hunks, lines, after, None)
    return "".join(applied(lines, hunks)) if hunks[0].state == "pending" else hunks[0].state


def type_text(head, text, tail=""):
    return [head + text[:length] + tail for length in range(1, len(text) + 1)]


@pytest.mark.parametrize("report", REPORTS[1:])
@pytest.mark.parametrize("after", [ADD, f"{ADD}\n", f"{ADD}\n\n"])
def test_appended_line_after_function_deletion_conflicts_until_undo(report, after):
    assert apply_versions(report, BASE, PROPOSED, [after]) == "conflict"
    assert apply_versions(report, BASE, PROPOSED, [after, BASE]) == PROPOSED


COMMENTED = f"{ADD}\n" + "".join(f"# {line}" for line in split_lines(REMOVE))
OTHER = "\n\n# Empties the cart.\ndef clear():\n    items.clear()"
TYPING = {
    "backspace over the function": ([BASE[:n] for n in range(len(BASE), len(ADD), -1)], "conflict"),
    "delete key over the function": (
        [f"{ADD}\n{REMOVE[n:]}" for n in range(len(REMOVE) + 1)],
        "conflict",
    ),
    "function commented out": ([COMMENTED], "conflict"),
    "function replaced": ([f"{ADD}\ndef clear():\n    reset()\n    save()\n"], "conflict"),
    "function renamed": (
        [BASE.replace("def remove", "def drop")],
        PROPOSED.replace("def remove", "def drop"),
    ),
    "header erased and retyped": (
        [
            BASE.replace("def remove(item):", text)
            for text in ["", *type_text("", "def drop(item):")]
        ],
        PROPOSED.replace("def remove", "def drop"),
    ),
    "signature wrapped": (
        [BASE.replace("remove(item):", "remove(\n    item,\n):")],
        PROPOSED.replace("remove(item):", "remove(\n    item,\n):"),
    ),
    "function typed below": (type_text(BASE[:-1], OTHER, "\n"), PROPOSED[:-1] + OTHER + "\n"),
    "function pasted below": ([BASE[:-1] + OTHER + "\n"], PROPOSED[:-1] + OTHER + "\n"),
    "line typed at column 0, then indented": (
        [BASE.replace("    items.remove", f"{text}\n    items.remove") for text in ("x", "    x")],
        PROPOSED.replace("    items.remove", "    x\n    items.remove"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", TYPING)
def test_appended_line_after_typing_has_expected_result(name):
    versions, expected = TYPING[name]
    assert apply_versions("characters_from_start", BASE, PROPOSED, versions) == expected


def test_insertion_after_whole_text_edit_of_neighbour_is_pending():
    after = BASE.replace("items.remove", "items.discard")
    proposed = BASE.replace("def remove(item):\n", "def remove(item):\n    check()\n")

    result = apply_versions("whole_text", BASE, proposed, [after])

    assert result == proposed.replace("items.remove", "items.discard")


@pytest.mark.parametrize(
    ("kept", "deleted", "inserted"),
    [
        ("[a]\nx = 1\n", "\n[b]\ny = 2\n", "z = 3\n"),
        ("try:\n    a()\n", "try:\n    b()\n", "    c()\n"),
    ],
)
def test_insertion_after_deletion_of_block_without_unique_header_conflicts(kept, deleted, inserted):
    base = kept + deleted
    for report in REPORTS[1:]:
        assert apply_versions(report, base, base + inserted, [kept]) == "conflict"


def test_hunk_after_swap_by_header_edits_conflicts(tmp_path):
    before = split_lines("def a():\n    save()\ndef b():\n    save()\n")
    document = Document(tmp_path / "cart.py")
    document.opened(before)
    document.stage((*before, "    log()\n"))

    document.edited(before[2:] + before[:2], [Patch(0, 1, before[2:3]), Patch(2, 3, before[:1])])

    assert [hunk.state for hunk in document.hunks] == ["conflict"]


def test_conflict_after_rename_of_its_function_returns_with_its_line():
    typed = BASE.replace("items.remove", "items.removed")
    versions = [text.replace("def remove", "def drop") for text in (typed, BASE)]
    proposed = BASE.replace("items.remove", "items.discard")

    result = apply_versions("characters_from_start", BASE, proposed, [typed, *versions])

    assert result == proposed.replace("def remove", "def drop")


def test_merge_and_disk_change_after_function_deletion_conflict(tmp_path):
    path, workspace = tmp_path / "cart.py", Workspace([tmp_path])
    path.write_text(BASE)
    workspace.stage(path, split_lines(PROPOSED))

    path.write_text(ADD)

    assert [hunk.state for hunk in workspace.document(path).hunks] == ["conflict"]
    assert workspace.merge(path, split_lines(BASE), split_lines(PROPOSED)) is None
