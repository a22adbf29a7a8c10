"""Thousands of mixed operations against the real server, with everything going wrong at times.

The long run: SOAK_OPERATIONS=10000 SOAK_SEEDS=1,2,3 pytest -s --timeout 0 tests/test_soak.py
"""

import itertools
import os
import random
import re
import threading
from collections import Counter

import psutil
import pytest

from tests.harness.connection import NO_REPLY
from tests.harness.model import Gate, Status, call, finish, read, replace, write

OPERATIONS = int(os.environ.get("SOAK_OPERATIONS", "400"))
SEEDS = os.environ.get("SOAK_SEEDS", "1").split(",")
NAMES = [f"f{number}.txt" for number in range(4)]
WEIGHTS = {
    "type": 340, "ask": 150, "accept": 130, "reject": 40, "undo": 40, "look": 100, "save": 50,
    "change_on_disk": 40, "reopen": 30, "cancel": 25, "fault": 15, "command": 8, "new": 8,
    "refuse": 10, "late": 6, "lie": 2, "never": 0.3, "kill": 1.5,
}  # fmt: skip


class Soak:
    """Every word that the user or the model writes is unique, so a loss or a double shows."""

    def __init__(self, start, model, seed):
        self.start, self.model, self.rng = start, model, random.Random(seed)
        self.numbers, self.counts, self.samples = itertools.count(), Counter(), []
        self.typed = {name: set() for name in NAMES}
        self.pending = set()
        self.begin({name: "".join(f"line {self.word('b')}\n" for _ in range(40)) for name in NAMES})

    def begin(self, files=None):
        self.editor = self.start(files, flags=["Panel"], options={"allow": ["echo"]})
        self.runs = self.age = 0
        for name in NAMES:
            self.editor.open(name)

    def word(self, kind):
        return f"<{kind}{next(self.numbers)}>"

    def edit(self):
        """An edit that keeps every word, so only a fault can lose one."""
        name = self.rng.choice(NAMES)
        self.editor.command("show")
        for hunk in self.editor.hunks(name):
            if hunk["state"] == "conflict":  # A new edit to its lines takes its place.
                self.pending -= set(re.findall(r"<m\d+>", "".join(hunk["new"])))
        anchor = self.rng.choice(re.findall(r"<\w+>", self.editor.text(name)))
        return replace(name, anchor, anchor + self.rng.choice(" \n") + self.word("m"))

    def run(self, *replies):
        self.model.script(*replies)
        self.model.otherwise = "Done."
        self.runs += 1
        return self.editor.ask()

    def proposed_words(self):
        self.editor.command("show")
        return {
            word for h in self.editor.hunks() for word in re.findall(r"<m\d+>", "".join(h["new"]))
        }

    def a_hunk(self, *states):
        hunks = [hunk for hunk in self.editor.hunks() if hunk["state"] in states]
        return self.rng.choice(hunks) if hunks else None

    # The operations

    def type(self):
        name, word = self.rng.choice(NAMES), self.word("u")
        at = self.rng.choice([match.end() for match in re.finditer(">", self.editor.text(name))])
        self.editor.change(name, at, at, self.rng.choice([" ", " 🚢", "\n"]) + word)
        self.typed[name].add(word)

    def ask(self):
        others = [read(self.rng.choice(NAMES)), call("search_files", pattern="<m1"), call("nope")]
        assert (
            self.run([self.edit(), self.rng.choice(others)], [self.edit(), finish()]).status
            == "done"
        )

    def command(self):
        assert "soak" in self.run(call("run_command", command="echo soak")).observations[0]

    def fault(self):
        faults = [
            Status(401, "No."),
            Status(400, "No."),
            Status(500, "Oops."),
            "",
            write("../x", ""),
        ]
        self.run(self.edit(), self.rng.choice(faults))

    def cancel(self):
        self.model.script(self.edit(), gate := Gate("Late."))
        self.runs += 1
        since = self.editor.start()
        gate.wait()
        self.editor.command("cancel")
        gate.open()
        assert self.editor.finish(since).status == "cancelled"

    def accept(self):
        if self.rng.random() < 0.2:
            self.editor.command("acceptAll")
        elif hunk := self.a_hunk("pending"):
            self.editor.command("accept", hunk=hunk["id"])

    def reject(self):
        for hunk in [
            self.a_hunk("pending"),
            *(h for h in self.editor.hunks() if h["state"] == "conflict"),
        ]:
            if hunk and self.editor.command("reject", hunk=hunk["id"])["ok"]:
                self.pending -= set(re.findall(r"<m\d+>", "".join(hunk["new"])))

    def undo(self):
        self.editor.command("undo")

    def look(self):
        self.editor.actions(self.rng.choice(NAMES), self.rng.randrange(40))

    def save(self):
        self.editor.save(self.rng.choice(NAMES))

    def change_on_disk(self):
        name, word = self.rng.choice(NAMES), self.word("u")
        self.editor.save(name)
        self.look()
        text = f"{word}\n{self.editor.text(name)}"
        (self.editor.root / name).write_bytes(text.encode())
        self.accept()
        self.editor.set_text(name, text)
        self.typed[name].add(word)

    def reopen(self):
        name = self.rng.choice(NAMES)
        self.editor.save(name)
        self.editor.close_file(name)
        self.editor.open(name)

    def new(self):
        self.editor.command("new")

    def accept_with(self, handler):
        self.editor.handlers["workspace/applyEdit"] = handler
        if hunk := self.a_hunk("pending"):
            self.editor.command("accept", hunk=hunk["id"])
        self.editor.handlers["workspace/applyEdit"] = self.editor.apply_edit

    def refuse(self):
        self.accept_with(lambda params: self.type() or {"applied": False})

    def late(self):
        timers = []

        def apply(params):
            with self.editor.changed:
                self.editor.apply_edit(params)
                self.editor.report_edits()

        def promise(params):
            timers.append(threading.Timer(0.1, apply, [params]))
            timers[0].start()
            return {"applied": True}

        self.accept_with(promise)
        for timer in timers:
            timer.join()

    def lie(self):
        self.accept_with(lambda params: {"applied": True})

    def never(self):
        self.accept_with(lambda params: NO_REPLY)

    def kill(self):
        self.editor.save_all()
        self.check()
        self.editor.kill()
        self.begin()
        self.editor.command("resume")

    # What must hold

    def check(self):
        proposed = self.proposed_words()
        standing = Counter(
            word for name in NAMES for word in re.findall(r"<\w+>", self.editor.text(name))
        )
        assert max(standing.values()) == 1, "a hunk landed twice"
        assert all(word in self.editor.text(name) for name in NAMES for word in self.typed[name])
        assert self.pending <= proposed | set(standing), "a pending hunk was lost"
        self.pending = proposed - set(standing)
        kinds = Counter(event["type"] for event in self.editor.events)
        assert kinds["started"] == kinds["finished"] == self.runs

    def play(self):
        self.ask()
        for name in self.rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=OPERATIONS):
            getattr(self, name)()
            self.counts[name] += 1
            self.age += 1
            if name not in ("type", "look", "save"):
                self.check()
            if self.age % 100 == 0:
                server = psutil.Process(self.editor.process.pid)
                files = server.num_handles() if os.name == "nt" else server.num_fds()
                memory = server.memory_info().rss >> 20
                self.samples.append((self.age, memory, files, len(server.children(recursive=True))))
            del self.model.requests[:], self.editor.messages[:]
        self.kill()
        self.check()


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_lost_and_nothing_grows(start, model, seed):
    soak = Soak(start, model, seed)

    soak.play()

    ages, memory, files, children = zip(*soak.samples, strict=True)
    print(f"\nSeed {seed}: {dict(soak.counts)}\nOldest process: {max(ages)} operations")
    for label, values in (("MiB", memory), ("Open files", files), ("Children", children)):
        print(f"{label}: {min(values)} to {max(values)}")
    assert max(memory) - min(memory) < 30 and max(files) - min(files) < 8 and max(children) <= 2


def test_the_results_of_commands_are_not_kept(start):
    editor = start({"long.txt": ("x" * 999 + "\n") * 2000})
    server, sizes = psutil.Process(editor.process.pid), []

    for _ in range(60):
        assert editor.command("proposed", uri=(editor.root / "long.txt").as_uri())["text"]
        sizes.append(server.memory_info().rss >> 20)

    assert sizes[-1] - sizes[20] < 40
