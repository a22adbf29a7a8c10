"""Proposing, typing, accepting, rejecting and undoing, in any order, through the real server.

The oracle gives each line of the buffer an identity, so it knows the right place for each hunk
even among lines that read the same.
"""

import itertools
import os
import random

import pytest

from ponder_lsp.workspace.hunks import Hunk, applied
from tests.harness.model import finish, read, write
from tests.workspace.programs import Program, get_span

SEEDS = int(os.environ.get("STORIES", "12"))
WORDS = ["x = 1", "x = 1", "x = 1", "}", "", "🚢 ahoy 🌊", "page\fbreak", "é\u2028ü", "return None"]


class Story:
    def __init__(self, editor, name, rng):
        self.editor, self.name, self.rng = editor, name, rng
        self.newline = rng.choice(["\n", "\r\n"])
        self.final = rng.choice([self.newline, ""])
        self.fresh = (f"<{number}🧭>" for number in itertools.count())
        self.lines = [[rng.choice(WORDS)] for _ in range(rng.randint(5, 40))] + [["end"]]
        """Each line is a list of one string, so that `is` tells lines apart."""
        self.places = {}
        """The very lines of each pending hunk."""
        self.accepted = []
        (editor.root / name).write_bytes(self.text().encode())
        editor.open(name)

    def text(self):
        return self.newline.join(line[0] for line in self.lines) + self.final

    def offset(self, index):
        return sum(len(line[0]) + len(self.newline) for line in self.lines[:index])

    def hunks(self, *states):
        self.editor.command("show")  # Brings the `proposal` event up to date.
        return [hunk for hunk in self.editor.hunks(self.name) if hunk["state"] in states]

    def proposed(self):
        return self.editor.command("proposed", uri=self.editor.uri(self.name))["text"]

    def propose(self):
        lines = self.proposed().removesuffix(self.final).split(self.newline)
        for _ in range(self.rng.randint(1, 4)):
            at, count = self.rng.randrange(len(lines)), self.rng.choice([0, 1, 1, 2])
            new = [
                self.rng.choice([*WORDS, next(self.fresh)]) for _ in range(self.rng.randint(0, 3))
            ]
            lines[at : min(at + count, len(lines) - 1)] = new
        wanted = self.newline.join(lines) + self.final
        self.editor.model.script(read(self.name), [write(self.name, wanted), finish()], "Done.")
        self.editor.ask()
        assert self.proposed() == wanted

    def type(self):
        index = self.rng.randrange(len(self.lines) - 1)
        line, start = self.lines[index], self.offset(index)
        match self.rng.choice(["word", "word", "enter", "delete", "duplicate"]):
            case "word":
                column, word = self.rng.randint(0, len(line[0])), next(self.fresh)
                self.editor.change(self.name, start + column, start + column, word)
                line[0] = line[0][:column] + word + line[0][column:]
            case "enter":
                end, word = start + len(line[0]), next(self.fresh)
                self.editor.change(self.name, end, end, self.newline + word)
                self.lines.insert(index + 1, [word])
            case "delete":
                self.editor.change(self.name, start, self.offset(index + 1), "")
                del self.lines[index]
            case "duplicate":
                self.editor.change(self.name, start, start, line[0] + self.newline)
                self.lines.insert(index, [line[0]])

    def accept(self):
        if hunks := self.hunks("pending"):
            hunk = self.rng.choice(hunks)
            assert self.editor.command("accept", hunk=hunk["id"])["ok"]
            self.lines[hunk["start"] : hunk["end"]] = [[line] for line in hunk["new"]]
            self.accepted.append(hunk["id"])
            assert not self.editor.command("accept", hunk=hunk["id"])["ok"]

    def reject(self):
        if hunks := self.hunks("pending", "conflict"):
            assert self.editor.command("reject", hunk=self.rng.choice(hunks)["id"])["ok"]

    def undo(self):
        if self.accepted and self.editor.command("undo")["ok"]:
            id = self.accepted.pop()
            (hunk,) = [hunk for hunk in self.hunks("pending", "conflict") if hunk["id"] == id]
            place = slice(hunk["start"], hunk["start"] + len(hunk["new"]))
            assert [line[0] for line in self.lines[place]] == hunk["new"]
            self.lines[place] = [[line] for line in hunk["old"]]

    def verify(self):
        assert self.editor.text(self.name) == self.text()
        hunks = self.hunks("pending")
        if {hunk["id"] for hunk in self.hunks("pending", "conflict")} & set(self.accepted):
            self.accepted = []  # Typing took an accept back, so the server may pass over it.
        for hunk in hunks:
            own = self.lines[hunk["start"] : hunk["end"]]
            assert [line[0] for line in own] == hunk["old"]
            earlier = self.places.get(hunk["id"], own)
            assert all(a is b for a, b in zip(own, earlier, strict=True)), "the hunk changed places"
        self.places = {hunk["id"]: self.lines[hunk["start"] : hunk["end"]] for hunk in hunks}

    def accept_everything(self):
        wanted, hunks = self.proposed(), self.hunks("pending")
        for hunk in self.rng.sample(hunks, len(hunks)):
            assert self.editor.command("accept", hunk=hunk["id"])["ok"]
        assert self.editor.text(self.name) == wanted


def play(editor, seed):
    rng = random.Random(seed)
    story = Story(editor, f"story{seed}.txt", rng)
    moves = [story.propose, *[story.type] * 4, story.accept, story.accept, story.reject]
    for move in [story.propose, *rng.choices([*moves, story.undo], k=25)]:
        move()
        story.verify()
    story.accept_everything()
    editor.command("rejectAll")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_no_text_is_lost_and_no_hunk_lands_twice_or_astray(start, model, encoding):
    editor = start(encoding=encoding, flags=["Panel"])
    editor.model = model
    editor.handlers["window/showDocument"] = lambda params: {"success": True}
    for seed in range(SEEDS):
        play(editor, f"{encoding}-{seed}")


class EditorProgram(Program):
    """Makes each edit in a real buffer, and takes the hunks from the server."""

    def propose(self, editor, name):
        self.editor, self.name = editor, name
        self.hunks = [hunk for hunk in self.hunks if hunk.state == "pending"]
        (editor.root / name).write_text("".join(self.lines))
        editor.open(name)
        if self.hunks:
            proposed = "".join(applied(self.lines, self.hunks))
            editor.model.script(read(name), [write(name, proposed), finish()], "Done.")
            editor.ask()
        names = {(hunk.start, hunk.new): self.names[hunk.id] for hunk in self.hunks}
        self.names = {h.id: names.get((h.start, h.new)) for h in self.fetch_hunks()}
        self.hunks = self.fetch_hunks()

    def fetch_hunks(self):
        """Without those that the diff has merged: such a hunk belongs to two functions."""
        self.editor.command("show")
        return [
            Hunk(
                h["start"], h["end"], (), tuple(f"{x}\n" for x in h["new"]), h["state"], id=h["id"]
            )
            for h in self.editor.hunks(self.name)
            if self.names.get(h["id"], True)
        ]

    def edit(self, start, end, rows):
        before = self.lines
        self.rows[start:end] = rows
        text = "".join(self.lines)
        if self.report == "whole_text":
            self.editor.set_text(self.name, text)
        elif self.report == "exact":
            first, last = (len("".join(before[:index])) for index in (start, end))
            self.editor.change(self.name, first, last, "".join(f"{row[1]}\n" for row in rows))
        else:
            span = get_span("".join(before), text, self.report.endswith("end"))
            self.editor.change(self.name, *span)
        self.hunks = self.fetch_hunks()


def test_hunk_after_block_edits_in_editor_is_in_its_function_or_conflicts(start, model):
    editor = start(flags=["Panel"])
    editor.model = model
    editor.handlers["window/showDocument"] = lambda params: {"success": True}
    reports = itertools.cycle(
        ["exact", "characters_from_start", "characters_from_end", "whole_text"]
    )
    for seed in range(SEEDS):
        program = EditorProgram(seed, next(reports))
        program.propose(editor, f"program{seed}.txt")
        program.make_random_edits()
        editor.command("rejectAll")
