"""Makes docs/images/neovim-*.png: one task with tests, in real Neovim, with a scripted model.

Needs nvim, Xvfb, xterm, ImageMagick and the DejaVu fonts.

python -m scripts.screenshot_neovim
"""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from tests.editors.neovim import Neovim
from tests.harness import machine
from tests.harness.model import ScriptedModel, call, finish, read, replace, write

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
COLUMNS, LINES = 136, 38
DURATIONS = '''\
"""Reads durations such as "90s" or "5m"."""

import re

SECONDS = {"s": 1, "m": 60}
PART = re.compile(r"(\\d+)([a-z])")


def parse(text):
    """The number of seconds in a duration."""
    match = PART.match(text)
    if not match:
        raise ValueError(f"not a duration: {text}")
    number, unit = match.groups()
    return int(number) * SECONDS[unit]


def is_duration(text):
    try:
        parse(text)
    except (KeyError, ValueError):
        return False
    return True
'''
TESTS = """\
import unittest

from durations import parse


class Parse(unittest.TestCase):
    def test_parts_add_up(self):
        self.assertEqual(parse("1h30m"), 5400)
"""
TEST = call("run_terminal_command", command="python3 -m unittest")
SCRIPT = [
    ["I'll run the tests to see the failure.", TEST],
    ["There is no unit for hours.", read("test_durations.py")],
    [
        "Only the first part is read, too.",
        replace("durations.py", '"m": 60}', '"m": 60, "h": 3600}'),
        replace(
            "durations.py",
            "    number, unit = match.groups()\n    return int(number) * SECONDS[unit]",
            "    parts = PART.findall(text)\n"
            "    return sum(int(n) * SECONDS[unit] for n, unit in parts)",
        ),
        write("CHANGES.md", "- Durations may have hours, and several parts.\n"),
        TEST,
    ],
    finish(
        "`parse` had **two** faults:\n\n"
        "- `durations.py:5` lacked hours.\n"
        "- `durations.py:14` read only the first part."
    ),
]


@contextlib.contextmanager
def running(*argv: str, **options: object) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(argv, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def shoot(nvim: Neovim, display: str, name: str) -> None:
    nvim.run("echo ''")
    time.sleep(1)  # Nothing tells when the terminal has painted.
    picture = ["import", "-display", display, "-window", "root", "-trim", "+repage", "-strip"]
    subprocess.run([*picture, IMAGES / f"neovim-{name}.png"], check=True)


def play(nvim: Neovim, display: str, theme: str) -> None:
    nvim.run(f"set termguicolors number laststatus=3 background={theme}")
    nvim.use_plugin()
    nvim.run("edit durations.py")
    nvim.run("Ponder ask The tests fail. Fix that.")
    nvim.until_shown("Allow once")
    nvim.run("Ponder allow")
    nvim.until(lambda: "CHANGES.md" in nvim.panel() and "Allow once" in nvim.panel())
    if theme == "light":
        shoot(nvim, display, "approval")
    nvim.run("Ponder allow")
    nvim.until_shown("done ·")
    nvim.type("]g")
    shoot(nvim, display, theme)


def photograph(scratch: Path, display: str, theme: str) -> None:
    project, socket = scratch / "project", str(scratch / "socket")
    machine.make_files(project, {"durations.py": DURATIONS, "test_durations.py": TESTS})
    terminal = ["xterm", "-display", display, "-u8", "-b", "0", "-bw", "0"]
    terminal += ["-fa", "DejaVu Sans Mono", "-fs", "12", "-geometry", f"{COLUMNS}x{LINES}+8+8"]
    with ScriptedModel() as model:
        model.script(*SCRIPT)
        environment = machine.environment(scratch / "home", LANG="C.UTF-8", **model.environment)
        nvim = Neovim(project, environment, ["--clean", "--listen", socket])
        attach = ["-e", "nvim", "--clean", "--remote-ui", "--server", socket]
        with contextlib.closing(nvim), running(*terminal, *attach, env=environment):
            nvim.until(lambda: nvim.eval("&columns") == COLUMNS)
            play(nvim, display, theme)


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "2000x1200x24"]
    with running(*screen, stdout=subprocess.PIPE, text=True) as server:
        display = f":{server.stdout.readline().strip()}"
        for theme in ("dark", "light"):
            with tempfile.TemporaryDirectory() as scratch:
                photograph(Path(scratch), display, theme)


if __name__ == "__main__":
    main()
