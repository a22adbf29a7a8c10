"""Times the Neovim plugin at a usual size and at ten times that.

python -m benchmarks.neovim
"""

import contextlib
import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.report import figure, publish, table
from benchmarks.report import machine as hardware
from tests.editors.neovim import Neovim
from tests.harness import machine
from tests.harness.model import ScriptedModel, finish, replace

RUNS = 3
HUNKS = 50
SINGLY = 5
"""Files accepted one by one. They are extra, so that the rest grows exactly tenfold."""

METHOD = f"""\
It drives real Neovim with a screen attached. Reviewing and typing \
run against the real server, and the panel is fed its events directly, with a redraw after each. \
Times are in milliseconds, on Neovim's own clock: the best of {RUNS} runs, and within a run the \
median of repeated steps."""

TIMED = """
local start = vim.uv.hrtime()
do %s end
vim.cmd.redraw()
return (vim.uv.hrtime() - start) / 1e6
"""

TIME_PROPOSALS = """
local handlers = vim.lsp.get_clients({ name = "ponder" })[1].handlers
local handle = handlers["ponder/event"]
_G.took = {}
handlers["ponder/event"] = function(...)
  local start = vim.uv.hrtime()
  handle(...)
  vim.cmd.redraw()
  table.insert(_G.took, (vim.uv.hrtime() - start) / 1e6)
end
"""

FEED = """
local handle = require("ponder.handlers").methods["ponder/event"]
for _, event in ipairs(...) do
  handle(nil, event)
  vim.cmd.redraw()
end
"""

Figures = dict[str, float]


@contextlib.contextmanager
def editing(files: dict[str, str], edits: list, plugin: bool = True) -> Iterator[Neovim]:
    """Neovim on the first file, with the edits proposed."""
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        project = Path(scratch, "project")
        machine.make_files(project, files)
        model.script([*edits, finish()])
        environment = machine.environment(Path(scratch, "home"), **model.environment)
        with contextlib.closing(Neovim(project, environment)) as nvim:
            nvim.run(f"edit {next(iter(files))}")
            if plugin:
                nvim.use_plugin()
                nvim.ask("change it")
            yield nvim


def timed(nvim: Neovim, code: str, *arguments: object) -> float:
    return nvim.lua(TIMED % code, *arguments)


def keys(nvim: Neovim, pressed: str) -> float:
    return timed(nvim, "vim.api.nvim_feedkeys(vim.keycode(...), 'x', false)", pressed)


def reviewing(scale: int) -> Figures:
    names = [f"m{number:03}.py" for number in range(SINGLY + 25 * scale)]
    files = dict.fromkeys(names, "x = 0\n" + "pass\n" * 100)
    with editing(files, [replace(name, "x = 0", "x = 1") for name in names]) as nvim:
        one = statistics.median(keys(nvim, "\\a") for _ in range(SINGLY))
        rest = timed(nvim, "vim.cmd('Ponder acceptAll')")
        saved = Path(nvim.eval("getcwd()")).glob("*.py")
        assert all(path.read_text().startswith("x = 1") for path in saved)
    return {
        "25 / 250 files: accept a hunk, save, open the next file": one,
        "25 / 250 files: accept and save the rest": rest,
    }


def typing(scale: int) -> Figures:
    count = 5000 * scale
    files = {"big.txt": "".join(f"line {number} = 0\n" for number in range(count))}
    places = range(10, count, count // HUNKS)
    edits = [replace("big.txt", f"line {n} = 0", f"line {n} = 1") for n in places]
    with editing(files, edits) as nvim:
        assert len(nvim.virtual_lines()) == HUNKS
        nvim.lua(TIME_PROPOSALS)
        pressed = []
        for done in range(1, 10):
            pressed.append(keys(nvim, "ggOx<Esc>"))
            nvim.until(lambda done=done: len(nvim.lua("return _G.took")) >= done)
        moved = statistics.median(nvim.lua("return _G.took"))
    with editing(files, [], plugin=False) as nvim:
        bare = statistics.median(keys(nvim, "ggOx<Esc>") for _ in range(9))
    size = f"{HUNKS} hunks in 5,000 / 50,000 lines"
    return {
        f"{size}: open a line above them": statistics.median(pressed),
        f"{size}: the same with no plugin or server": bare,
        f"{size}: take in their new places": moved,
    }


def streamed(reply: str) -> list[dict]:
    deltas = [{"type": "delta", "text": reply[at : at + 100]} for at in range(0, len(reply), 100)]
    return [*deltas, {"type": "answer", "text": reply}]


def panel(scale: int) -> Figures:
    sentence = "Some **words** on `code`, as a model writes them. "
    steps = [
        event
        for id in map(str, range(100 * scale))
        for event in (
            {"type": "thought", "text": sentence},
            {"type": "action", "tool": "read_file", "arguments": {"file_path": "a.py"}, "id": id},
            {"type": "observation", "text": "x = 1\n" * 200, "ok": True, "id": id},
        )
    ]
    jobs = {
        "10 / 100 kB reply, 100 bytes at a time": streamed((sentence * 5 + "\n\n") * 40 * scale),
        "the same with no line break": streamed(sentence * 200 * scale),
        "100 / 1,000 steps in the panel": steps,
    }
    figures = {}
    with editing({"a.py": "x\n"}, []) as nvim:
        for label, events in jobs.items():
            nvim.lua("require('ponder.panel.transcript').replace({})")
            figures[label] = timed(nvim, FEED, [*events, {"type": "thought", "text": "End."}])
            assert "End." in nvim.screen(), "The panel must follow, or it has nothing to redraw."
    return figures


def best(job: Callable[[int], Figures], scale: int) -> Figures:
    runs = [job(scale) for _ in range(RUNS)]
    return {label: min(run[label] for run in runs) for label in runs[0]}


def main() -> None:
    rows = []
    for job in (reviewing, typing, panel):
        usual, large = best(job, 1), best(job, 10)
        rows += [(label, figure(usual[label]), figure(large[label])) for label in usual]
    publish("neovim", f"{METHOD}\n\n{table(('', 'usual', '10x'), rows)}\n\n{hardware()}")


if __name__ == "__main__":
    main()
