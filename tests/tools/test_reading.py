import os
import shutil

import pytest

from tests.harness.machine import make_files
from tests.harness.model import call, read, replace

TOKEN = "made-up-token-7731"
PRIVATE = f"-----BEGIN RSA PRIVATE KEY-----\nMIIEpAIBAAKC{TOKEN}\n-----END RSA PRIVATE KEY-----\n"


def search(pattern, **more):
    return call("search_files", pattern=pattern, **more)


@pytest.fixture(params=["ripgrep", "built in"])
def search_env(request):
    if request.param == "built in":
        return {"PATH": ""}
    if not shutil.which("rg"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ripgrep is not installed")
    return {}


def test_tools_see_unsaved_text_and_edits_build_on_each_other(start, model):
    editor = start({"n.py": "n = 1\n"})
    editor.open("n.py", "n = 2\n")
    model.script(
        read("n.py"), replace("n.py", "2", "3"), replace("n.py", "3", "4"), read("n.py"), "Done."
    )

    run = editor.ask()

    assert (run.observations[0], run.observations[-1]) == ("n = 2\n", "n = 4\n")
    assert [(h["old"], h["new"]) for h in editor.hunks()] == [(["n = 2"], ["n = 4"])]
    assert not editor.received("window/showMessageRequest")


def test_a_long_file_comes_in_pages(start, model):
    editor = start({"long.txt": "".join(f"line {n}\n" for n in range(1, 5001))})
    model.script(
        [read("long.txt"), read("long.txt", start_line="4999"), read("long.txt", start_line=6000)],
        "Done.",
    )

    first, last, beyond = editor.ask().observations

    assert first.startswith("[Lines 1-2000 of 5000. Continue with start_line=2001.]\nline 1\n")
    assert last == "[Lines 4999-5000 of 5000.]\nline 4999\nline 5000\n"
    assert "has lines 1-5000" in beyond


def test_oddities_get_a_short_right_answer(start, model, project, search_env):
    files = {
        "blob": b"\0\1\2",
        "huge.js": "x" * 30_000_000,
        "wide.js": "y" * 5_000_000,
        "d/f": "x\n",
    }
    editor = start(files, env=search_env)
    os.mkfifo(project / "pipe")
    (project / "loop").symlink_to("loop")
    (project / os.fsdecode(b"caf\xe9.txt")).write_text("needle\n")
    expected = {
        "missing": "does not exist",
        "blob": "binary file of 3 bytes",
        "huge.js": "over the limit of 20 MB",
        "wide.js": "The line is cut short",
        "pipe": "is a pipe",
        "loop": "cannot be read",
        "d": "is a folder",
        "d/f/g": "does not exist",
        "a\0b": "not a file's path",
    }
    model.script(
        *map(read, expected),
        call("list_files"),
        search("needle"),
        search("x", path="pipe"),
        "Done.",
    )

    run = editor.ask()

    assert run.status == "done"
    for observation, phrase in zip(
        run.observations, [*expected.values(), "wide.js", ":1:needle", "No matches"], strict=True
    ):
        assert phrase in observation and len(observation) < 61_000


def test_listing_and_searching_honour_gitignore_and_see_the_top_layer(start, model, search_env):
    files = {
        ".gitignore": "\ufeffbuild/\r\n*.log\r\n",
        "build/out.txt": "hit\n",
        "src/.gitignore": "!keep.log\n",
        "src/keep.log": "hit\n",
        "src/drop.log": "hit\n",
        "node_modules/m/i.js": "hit\n",
        ".config/hidden.txt": "miss\r\nhit\r\n",
        "buffer.txt": "hit\n",
        "staged.txt": "miss\n",
    }
    editor = start(files, env=search_env)
    editor.open("buffer.txt", "miss\nmiss\nhit\n")
    model.script(
        replace("staged.txt", "miss", "hit"),
        search("^hit$"),
        call("list_files", directory="src"),
        "Done.",
    )

    _, hits, listing = editor.ask().observations

    assert (
        hits == ".config/hidden.txt:2:hit\nbuffer.txt:3:hit\nsrc/keep.log:1:hit\nstaged.txt:1:hit"
    )
    assert listing == "src/.gitignore\nsrc/keep.log"


def test_search_takes_any_pattern_and_caps_its_output(start, model, search_env):
    editor = start({"a.py": "add(1)\n--flag\nfoobar\n", "many.txt": "z\n" * 500}, env=search_env)
    model.script([search("add("), search("--flag"), search("foo(?=bar)"), search("z")], "Done.")

    run = editor.ask()

    found = {
        a["arguments"]["pattern"]: o["text"]
        for a in run.of("action")
        for o in run.of("observation")
        if a["id"] == o["id"]
    }
    assert [found[p] for p in ("add(", "--flag", "foo(?=bar)")] == [
        "a.py:1:add(1)",
        "a.py:2:--flag",
        "a.py:3:foobar",
    ]
    assert found["z"].count("\n") == 100 and "Over 100 matches" in found["z"]


def test_no_secret_and_no_outside_file_reaches_the_model_unasked(
    start, model, project, home, search_env
):
    make_files(home, {"notes.txt": TOKEN})
    secrets = {
        ".env": f"T={TOKEN}\n",
        "sub/.ENV.local": TOKEN,
        "deploy": PRIVATE,
        ".git/config": TOKEN,
    }
    editor = start(secrets, env=search_env)
    (project / "innocent.txt").symlink_to(".env")
    (project / "AGENTS.md").symlink_to(home / "notes.txt")
    (project / "out").symlink_to(home)
    editor.open(".env")
    names = [*secrets, "innocent.txt", "out/notes.txt", "../home/notes.txt", "~/notes.txt"]
    model.script(
        [
            *map(read, names),
            replace(".env", "T=x", "T=y"),
            call("move_file", file_path=".env", new_path="e"),
        ],
        [search("token"), search("token", path=".env"), search("token", path="out")],
        "Done.",
    )
    place = {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 0}}

    run = editor.ask(
        "Look at @.env, @deploy, innocent.txt and @out/notes.txt.", ".env", range=place
    )

    assert run.status == "done" and not any(run.oks[:10])
    assert TOKEN not in model.sent()


def test_an_approved_secret_is_read_and_always_is_remembered_outside_the_project(
    start, model, project
):
    first = start({".env": f"T={TOKEN}\n"})
    first.choose = lambda question: "Always allow in this project"
    model.script(read(".env"), "Done.", read(".env"), "Done.")

    assert TOKEN in first.ask().observations[0]
    (question,) = first.received("window/showMessageRequest")
    assert (
        question["actions"][0]["title"] == "Allow once"
        and str(project / ".env") in question["message"]
    )
    assert TOKEN in start().ask().observations[0]
    assert os.listdir(project) == [".env"]
