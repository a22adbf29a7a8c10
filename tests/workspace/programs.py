"""Random programs, edits of whole functions, and the ways in which editors report a change."""

import random
from itertools import count

from lsprotocol import types

from ponder_lsp.lsp.positions import Ruler
from ponder_lsp.workspace.following import flipped, follow, found_again
from ponder_lsp.workspace.hunks import between
from ponder_lsp.workspace.text import common_prefix

STATEMENTS = ["save()", "save()", "return None", "log(item)", "items.sort()"]
LANGUAGES = {
    # The prologue, a function's header and footer, the body's indentation, and an annotation.
    "python": ([], ["def {}(item):"], [], "    ", "@traced"),
    "method": (["class Cart:"], ["    def {}(self):"], [], "        ", "    # Checked."),
    "wrapped": ([], ["@route", "def {}(", "    item,", "):"], [], "    ", "@traced"),
    "javascript": ([], ['test("{}", () => {{'], ["});"], "  ", "/** Checked. */"),
    "allman": ([], ["void {}()", "{{"], ["}"], "\t", "// Checked."),
    "lua": ([], ["function {}()"], ["end"], "  ", "-- Checked."),
}


def get_span(before, after, from_end):
    """The smallest range of `before` that a change replaces, and its replacement."""
    if from_end:
        tail = common_prefix(before[::-1], after[::-1])
        head = common_prefix(before[: len(before) - tail], after[: len(after) - tail])
    else:
        head = common_prefix(before, after)
        tail = common_prefix(before[head:][::-1], after[head:][::-1])
    return head, len(before) - tail, after[head : len(after) - tail]


def convert_range(before, start, end, text):
    """The patch for a range of characters, as the server derives it from `didChange`."""
    heads = ("".join(before)[:offset] for offset in (start, end))
    positions = (types.Position(h.count("\n"), len(h.rpartition("\n")[2])) for h in heads)
    return Ruler().changed(before, types.Range(*positions), text)


def report_change(report, hunks, before, after, span):
    match report:
        case "whole_text":
            return follow(hunks, before, after)
        case "restart":
            return found_again(hunks, after)
        case "lines_from_start" | "lines_from_end":
            span = get_span(before, after, report.endswith("end"))[:2]
        case "characters_from_start" | "characters_from_end":
            change = get_span("".join(before), "".join(after), report.endswith("end"))
            patch = convert_range(before, *change)
            span = patch.start, patch.end
    return follow(hunks, before, after, span)


INCREMENTAL_REPORTS = [
    "exact",
    "lines_from_start",
    "lines_from_end",
    "characters_from_start",
    "characters_from_end",
]
REPORTS = [*INCREMENTAL_REPORTS, "whole_text", "restart"]


class Program:
    """Each line is a pair of its function's name and its text, so the right result is known."""

    def __init__(self, seed, report):
        self.rng = rng = random.Random(seed)
        self.report = report
        language = LANGUAGES[rng.choice(list(LANGUAGES))]
        prologue, self.header, self.footer, self.indent, self.annotation = language
        self.separator = [""] * rng.randint(0, 2)
        self.numbers = count()
        self.common_body = rng.choices(STATEMENTS, k=rng.randint(1, 5))
        self.rows = [(None, text) for text in prologue]
        for _ in range(rng.randint(3, 6)):
            self.rows += self.make_function()
        self.names = {}
        """The function of each hunk, by the hunk's id."""
        self.hunks = [self.make_hunk(name) for name in self.get_names() if rng.random() < 0.7]

    @property
    def lines(self):
        return tuple(text + "\n" for _, text in self.rows)

    def get_names(self):
        return list(dict.fromkeys(name for name, _ in self.rows if name))

    def get_range(self, name):
        indexes = [index for index, row in enumerate(self.rows) if row[0] == name]
        return indexes[0], indexes[-1] + 1

    def get_body_range(self, name):
        start, end = self.get_range(name)
        return start + len(self.header), end - len(self.footer)

    def make_function(self):
        name = f"function{next(self.numbers)}"
        body = self.rng.choice([self.common_body, self.rng.choices(STATEMENTS, k=3)])
        texts = [line.format(name) for line in self.header]
        texts += [self.indent + statement for statement in body] + self.footer
        return [(name, text) for text in texts] + [(None, text) for text in self.separator]

    def make_hunk(self, name):
        start, end = self.get_body_range(name)
        lines, new = list(self.lines), f"{self.indent}change_{name}()\n"
        kind = self.rng.choice(["annotate", "insert", "append", "replace", "undo_deletion"])
        index = end if kind == "append" else self.rng.randint(start, end - (kind == "replace"))
        if kind == "annotate":
            index, new = self.get_range(name)[0], self.annotation + "\n"
        lines[index : index + (kind == "replace")] = [new]
        if kind == "undo_deletion":
            (hunk,) = between(tuple(lines), self.lines)
            (hunk,) = flipped([hunk], {hunk.id}, tuple(lines), self.lines)
        else:
            (hunk,) = between(self.lines, tuple(lines))
        self.names[hunk.id] = name
        return hunk

    def edit(self, start, end, rows):
        before = self.lines
        self.rows[start:end] = rows
        self.hunks = report_change(self.report, self.hunks, before, self.lines, (start, end))

    def choose_function(self):
        """Its range, with the blank lines above it, below it, or neither."""
        start, end = self.get_range(self.rng.choice(self.get_names()))
        above, below = self.rng.choice([(0, 0), (len(self.separator), 0), (0, len(self.separator))])
        while above and start and self.rows[start - 1] == (None, ""):
            start, above = start - 1, above - 1
        while below and self.rows[end : end + 1] == [(None, "")]:
            end, below = end + 1, below - 1
        return start, end

    def choose_boundary(self):
        return self.rng.choice(self.get_range(self.rng.choice(self.get_names())))

    def delete_function(self):
        self.edit(*self.choose_function(), [])

    def add_function(self):
        index = self.choose_boundary()
        self.edit(index, index, self.make_function())

    def cut_and_paste(self):
        start, end = self.choose_function()
        rows = self.rows[start:end]
        self.edit(start, end, [])
        self.verify()
        index = self.choose_boundary()
        self.edit(index, index, rows)

    def move_function(self):
        """In one change, as a formatter or `git checkout` does."""
        start, end = self.choose_function()
        rows, target = list(self.rows), self.choose_boundary()
        if target > end:
            self.edit(start, target, rows[end:target] + rows[start:end])
        elif target < start:
            self.edit(target, end, rows[start:end] + rows[target:start])

    def type_statement(self):
        name = self.rng.choice(self.get_names())
        start, end = self.get_body_range(name)
        index, word = self.rng.randrange(start, end), f"typed{next(self.numbers)}"
        text = self.rows[index][1]
        match self.rng.choice(["edit", "enter", "erase", "delete", "split"]):
            case "edit":
                self.edit(index, index + 1, [(name, text + word)])
            case "enter":
                self.edit(index + 1, index + 1, [(name, self.indent)])
                self.edit(index + 1, index + 2, [(name, self.indent + word)])
            case "erase":
                self.edit(index, index + 1, [(name, self.indent)])
                self.edit(index, index + 1, [(name, self.indent + word)])
            case "delete" if end - start > 1:
                self.edit(index, index + 1, [])
            case "split":
                self.edit(index, index + 1, [(name, text[:-1]), (name, self.indent + text[-1])])

    def make_random_edits(self):
        edits = [self.delete_function, self.add_function, self.cut_and_paste]
        edits += [self.move_function, self.type_statement, self.type_statement]
        for edit in self.rng.choices(edits, k=5):
            if len(self.get_names()) > 1:
                edit()
                self.verify()

    def verify(self):
        for hunk in self.hunks:
            if hunk.state in ("pending", "accepted"):
                name = self.names[hunk.id]
                assert name in self.get_names(), f"{name} is deleted, and its hunk is {hunk.state}"
                if hunk.new == (self.annotation + "\n",):
                    assert hunk.start == self.get_range(name)[0]
                else:
                    start, end = self.get_body_range(name)
                    while not self.footer and self.rows[end : end + 1] == [(None, "")]:
                        end += 1  # Blank lines do not end an indented block.
                    assert start <= hunk.start <= hunk.end <= end
