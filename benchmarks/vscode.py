"""Times the extension in real VS Code, at a usual size and at ten times that.

python -m benchmarks.vscode
"""

import statistics
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path
from time import perf_counter

from benchmarks.report import figure, machine, publish, table
from tests.editors.vscode import SERVER, Window, isolate_script, until, vscode
from tests.harness.model import ScriptedModel, call, finish, replace

RUNS = 3
SINGLY = 5
"""Files accepted one by one. They are extra, so that the rest grows exactly tenfold."""
SECTION = (
    "## Part\n\nA paragraph with **bold** words, some `code`, and a place: src/app.py:12. It goes"
    " on a little.\n\n- one point\n- another\n\n```python\ndef twice(x):\n    return 2 * x\n```\n\n"
)
METHOD = f"""\
Real VS Code (code-server in headless Chromium, drawn in software), the real server and a scripted \
model that answers at once, all on one machine. Each figure is the time in milliseconds from a key \
or click until the window shows the result, at best in {RUNS} runs. The usual size is 25 changed \
files, a 10 kB reply in 10-character pieces, and 100 steps in the panel."""

Figures = dict[str, float]


def timed(act: Callable[[], object], is_done: Callable[[], object]) -> float:
    start = perf_counter()
    act()
    until(is_done)
    return (perf_counter() - start) * 1000


def run(window: Window, prompt: str) -> float:
    endings = window.panel.locator(".ending")
    before = endings.count()
    window.box.fill(prompt)
    took = timed(lambda: window.box.press("Enter"), lambda: endings.count() > before)
    if window.panel.locator(".outcome, .step.failed").count():
        raise SystemExit(f"The run failed: {endings.last.text_content()}")
    return took


def review(window: Window, model: ScriptedModel, scale: int, name: str) -> Figures:
    names = [f"{name}/{number:03}.txt" for number in range(SINGLY + 25 * scale)]
    filler = "".join(f"line {number}\n" for number in range(200))
    window.write(dict.fromkeys(names, filler + "old\n"))
    model.script([*(replace(file, "old", "new") for file in names), finish()])
    proposing = run(window, "Renew them")
    window.button("Review").click()
    until(lambda: window.tab.count() and "000" in window.tab.text_content())
    steps = [
        timed(lambda: window.press("Alt+y"), lambda n=n: f"{n:03}" in window.tab.text_content())
        for n in range(1, SINGLY + 1)
    ]
    accepting = timed(
        window.button("Accept all").click,
        lambda: (
            all(window.read(file).endswith("new\n") for file in reversed(names))
            and not window.page.locator(".tab.dirty").count()
        ),
    )
    window.expect_changes(0)
    window.command("View: Close All Editors")
    return {
        "Propose an edit in each file": proposing,
        "Accept one, save, and show the next diff": statistics.median(steps),
        "Accept and save all the rest": accepting,
    }


def stream(window: Window, model: ScriptedModel, scale: int, name: str) -> Figures:
    text = SECTION * (10_000 * scale // len(SECTION))
    model.script([text[at : at + 10] for at in range(0, len(text), 10)])
    return {"Stream the reply": run(window, "Explain")}


def steps(window: Window, model: ScriptedModel, scale: int, name: str) -> Figures:
    sums = [call("calculator", expression=f"{number} + 1") for number in range(100 * scale)]
    model.script(*(sums[at : at + 50] for at in range(0, len(sums), 50)), finish(), "Yes.")
    figures = {"Take the steps, 50 to a reply": run(window, name)}
    figures["One more question after them"] = run(window, "Done?")
    window.new_conversation()
    window.command("Ponder: Open a Conversation…")
    window.picker.get_by_text(name).wait_for()
    drawn = window.panel.locator(".step").nth(len(sums) - 1)
    return figures | {"Reopen that conversation": timed(lambda: window.pick(name), drawn.count)}


def main() -> None:
    isolate_script()
    best: dict[str, dict[int, float]] = {}
    with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
        folder = Path(scratch, "project")
        folder.mkdir()
        settings = {"ponder.serverPath": str(SERVER), "ponder.contextTokens": 1_000_000}
        home = Path(scratch, "home")
        with vscode(home, folder, settings=settings, environment=model.environment) as window:
            until(lambda: "scripted" in window.status.text_content())
            for number, job, scale in product(range(RUNS), (stream, steps, review), (1, 10)):
                window.new_conversation()
                for label, took in job(window, model, scale, f"run{number}-{scale}x").items():
                    times = best.setdefault(label, {})
                    times[scale] = min(took, times.get(scale, took))
    rows = [(label, figure(times[1]), figure(times[10])) for label, times in best.items()]
    publish("vscode", f"{METHOD}\n\n{table(('ms', 'usual', '10x'), rows)}\n\n{machine()}")


if __name__ == "__main__":
    main()
