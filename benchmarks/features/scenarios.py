"""Each scenario yields named timings in milliseconds, and checks that the work was done."""

import math
import statistics
import subprocess
from collections.abc import Iterable, Iterator
from functools import partial
from time import perf_counter, sleep

from benchmarks.editor import Editor, event, span
from benchmarks.features.bench import DONE, Bench, long_text, replace, require, timed, together
from benchmarks.model import Reply, call

Timings = Iterator[tuple[str, float]]
HUNKS = 50


def asking(bench: Bench) -> Timings:
    for _ in range(5):
        with Editor(bench.root, bench.environment) as editor:
            yield "initialize", editor.handshake
    with bench.editor() as editor:
        uri = editor.open(bench.root / bench.paths[0])
        for name in ("first_ask", "later_ask", "later_ask"):
            sleep(0.1)
            bench.model.play([DONE])
            started = perf_counter()
            editor.ask("explain this", uri=uri, range=span(0))
            yield name, bench.until_request(started)
        actions = partial(editor.code_actions, uri, 0)
        yield "idle_action", statistics.median(timed(actions) for _ in range(100))
        yield "mention", timed(lambda: require(editor.command("files", query="f49")["files"], "@"))


def tools(bench: Bench) -> Timings:
    last = bench.lines - 1
    calls = {
        "read": call("read_file", file_path="long.py", start_line=last - 999),
        "list": call("list_files"),
        "replace": replace("long.py", f"value_{last} =", "final ="),
        "loose": replace("long.py", "value_70 = scale(70, offset=7)  \n", "seventy = 70\n"),
        "write": call("write_to_file", file_path="new.py", content=long_text(bench.lines)),
    }
    with bench.editor() as editor:
        bench.model.play([*calls.values(), DONE])
        editor.ask("work")
        yield from zip(calls, bench.model.steps(), strict=True)
        editor.command("rejectAll")
        editor.command("new")
        for number, search in enumerate(bench.searches(5)[:-1]):
            bench.model.play([search, DONE])
            seen = [event for event in editor.ask("search") if event["type"] == "observation"]
            require(f"f{number}.py" in seen[0]["text"], "the search missed its line")
            yield "search", bench.model.steps()[0]
            alone = ["rg", "--line-number", f"NUMBER = {number}$", bench.root]
            yield "ripgrep", timed(partial(subprocess.run, alone, capture_output=True, check=True))


def typing(bench: Bench) -> Timings:
    lines = range(50, bench.lines, bench.lines // HUNKS)
    edits = [replace("long.py", f"value_{line} =", f"renamed_{line} =") for line in lines]
    with bench.editor() as editor:
        uri = editor.open(bench.long)
        bench.model.play([together(edits), DONE])
        editor.ask("rename")
        yield "hunks", bench.model.steps()[0]

        def press(key: str) -> None:
            editor.change(uri, [(span(0), key)])
            title = editor.code_actions(uri, bench.lines // 2)[0]["title"]
            require(title.startswith("Accept"), "no hunk was offered")

        for name, key in ("keystroke", "#"), ("enter", "\n"):
            times = []
            for _ in range(30):
                times.append(timed(partial(press, key)))
                sleep(0.02)
            yield name, statistics.median(times)
        (hunk,) = editor.code_actions(uri, 80)[0]["command"]["arguments"]
        yield "accept", timed(partial(editor.command, "accept", **hunk))
        editor.command("acceptAll")
        require(editor.text(uri).count("renamed_") == HUNKS, "a hunk was lost")
    bench.long.write_text(long_text(bench.lines))


def reviewing(bench: Bench) -> Timings:
    with bench.editor() as editor:
        bench.model.play(bench.edits())
        editor.ask("rename")
        yield "stage", bench.model.steps()[0]
        yield "show", timed(partial(editor.command, "show"))
        yield "accept_all", timed(partial(editor.command, "acceptAll"))
        require(bench.count_edited() == bench.changed, "an edit was not saved")
        yield "undo", timed(partial(editor.command, "undo"))
        require(not any("COUNT" in editor.text(uri) for uri in editor.buffers), "undo left an edit")
    bench.write_modules(bench.changed)


def long_run(bench: Bench) -> Timings:
    with bench.editor() as editor:
        bench.model.play(bench.reads())
        editor.ask("read")
        yield "step", statistics.median(bench.model.steps())
        yield "steps", sum(bench.model.steps())
    with bench.editor() as editor:
        started = perf_counter()
        events = editor.command("resume")["events"]
        yield "resume", (perf_counter() - started) * 1000
        require(len(events) > bench.steps, "the conversation came back short")


def busy(bench: Bench) -> Timings:
    with bench.editor(allow=["ls"], shadow="mirror") as editor:
        uri = editor.open(bench.root / bench.paths[0])
        yield "searching", probe(bench, editor, uri, bench.searches(10))
        command = call("run_terminal_command", command="ls")
        yield "syncing", probe(bench, editor, uri, [command, DONE])
        yield "streaming", probe(bench, editor, uri, [bench.stream()])


def probe(bench: Bench, editor: Editor, uri: str, script: list[Reply]) -> float:
    """The 99th percentile of code-action requests, sent 2 ms apart until the run ends."""
    bench.model.play(script)
    editor.start("work")
    while not bench.model.requests and editor.running:
        sleep(0.001)
    times = []
    while editor.running or not times:
        times.append(timed(partial(editor.code_actions, uri, 0)))
        sleep(0.002)
    editor.finish()
    return sorted(times)[math.ceil(len(times) * 0.99) - 1]


def cancelling(bench: Bench) -> Timings:
    stubborn = "trap '' TERM; echo ready; sleep 60"

    def silence() -> Iterator[Reply]:
        sleep(2)
        yield DONE

    def cancel(script: Iterable[Reply], after: str) -> float:
        bench.model.play(script)
        editor.start("work")
        editor.server.wait(lambda message: event(message).get("type") == after, editor.asked)
        sleep(0.02)
        took = timed(partial(editor.command, "cancel"))
        require(editor.events()[-1]["status"] == "cancelled", "the run ended before the cancel")
        bench.model.play([DONE])
        editor.ask("go on")
        return took

    with bench.editor(allow=[stubborn], shadow="mirror") as editor:
        command = call("run_terminal_command", command=stubborn)
        points = (
            ([bench.stream()], "delta"),
            (bench.searches(100), "action"),
            ([command], "action"),
            (silence(), "started"),
        )
        yield "cancel", max(cancel(*point) for point in points)
        yield "cancel_stubborn", cancel([command], "output")


def streaming(bench: Bench) -> Timings:
    reply = bench.stream()
    with bench.editor() as editor:
        bench.model.play([reply])
        (answer,) = (event for event in editor.ask("explain") if event["type"] == "answer")
        require(answer["text"] == reply.text, "the answer was cut")
        yield "stream", (answer["arrived"] - bench.model.requests[0].answered) * 1000


def terminal(bench: Bench) -> Timings:
    bench.terminal([DONE], "hi")
    yield "cli_start", bench.until_request(bench.started)
    yield "cli_apply", bench.terminal(bench.edits(), "--apply", "rename")
    require(bench.count_edited() == bench.changed, "an edit was not applied")
    bench.write_modules(bench.changed)
    bench.terminal(bench.reads(), "read")
    yield "cli_steps", sum(bench.model.steps())
    bench.terminal([DONE], "--continue", "hi")
    require(b"NUMBER = 99" in bench.model.requests[0].body, "the conversation was forgotten")
    yield "cli_continue", bench.until_request(bench.started)
    bench.terminal([bench.stream()], "explain")
    yield "cli_stream", (perf_counter() - bench.model.requests[0].answered) * 1000


SCENARIOS = (asking, tools, typing, reviewing, long_run, busy, cancelling, streaming, terminal)
