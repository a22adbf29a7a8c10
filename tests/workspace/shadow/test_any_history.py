"""After any history of edits, saves, reviews and commands, the shadow shows the top layer."""

import random
import shutil
from contextlib import suppress

import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.workspace.shadow import replica, staging
from tests.workspace.shadow.rig import contents

NAMES = ["a", "b", "d", "d/a", "d/b", "d/e", "d/e/a", "f/a"]
COMMANDS = [
    "echo {n} > {p}",
    "echo {n} >> {p}",
    "mkdir -p $(dirname {p}); echo {n} > {p}",
    "rm -rf {p}",
    "rm -rf {p}; mkdir -p {p}; echo {n} > {p}/a",
    "rm -rf {p}; echo {n} > {p}",
    "mv {p} {q}",
    "touch -c {p}",
]


def top_layer(rig):
    files = {path: path.read_text() for path in rig.root.rglob("*") if path.is_file()}
    files |= {
        path: file and file.content.decode() for path, file in rig.workspace.overlay().items()
    }
    return sorted(
        f"./{path.relative_to(rig.root)}:{line}"
        for path, text in files.items()
        for line in (text or "").split()
    )


@pytest.mark.parametrize("seed", range(3))
async def test_any_history(rig, seed, monkeypatch):
    for module in (staging, replica):
        monkeypatch.setattr(module, "wait_past", lambda times: 0)  # Nothing here reads a time.
    dice = random.Random(seed)
    rig.write({"a": "0\n", "d/a": "0\n", "d/e/a": "0\n"})
    history = []
    for number in range(1, 30):
        name, other = dice.sample(NAMES, 2)
        path = rig.root / name
        step = dice.choice(
            [*COMMANDS, *["stage", "delete", "save", "unlink", "reject"] * 2, "accept", "reset"]
        )
        history.append((number, step, name, other, rig.staged))
        clashes = any(p in path.parents or path in p.parents for p in rig.workspace.overlay())
        with suppress(PonderError, OSError):
            match step:
                case "stage" if not clashes:
                    rig.stage(name, f"{number}\n")
                case "delete":
                    rig.workspace.delete(path)
                case "save" if not clashes:
                    rig.write({name: f"{number}\n"})
                case "unlink":
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
                case "reject":
                    await rig.reject(dice.choice([name, None]))
                case "accept":
                    await rig.accept()
                case "reset":
                    await rig.shell.reset()
        if step in COMMANDS:
            before = contents(rig.root)
            await rig.run(step.format(n=number, p=name, q=other) + "; true")
            assert contents(rig.root) == before, "\n".join(map(str, history))
        if dice.random() < 0.6:
            seen = await rig.run("grep -r '' .; echo end")
            assert sorted(seen.split("\n")) == [*top_layer(rig), "end"], "\n".join(
                map(str, history)
            )
