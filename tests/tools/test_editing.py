from tests.harness.machine import make_files
from tests.harness.model import KEY, call, finish, read, replace, write


def test_writes_outside_the_workspace_or_under_git_are_refused(start, model, project, home):
    make_files(home, {"x": "x"})
    editor = start({".git/config": "x", "locked": "x", "file": "x"})
    (project / "out").symlink_to(home)
    (project / "link").symlink_to("file")
    (project / "locked").chmod(0o444)
    expected = [
        (write("../x", "y"), "outside the workspace"),
        (write("out/new", "y"), "outside the workspace"),
        (replace(str(home / "x"), "x", "y"), "outside the workspace"),
        (call("move_file", file_path="file", new_path="../file"), "outside the workspace"),
        (write(".git/hooks/pre-commit", "y"), "under .git"),
        (write("sub/.GIT/config", "y"), "under .git"),
        (replace("locked", "x", "y"), "read-only"),
        (write("file/child", "y"), "not a folder"),
        (call("delete_file", file_path="link"), "symbolic link"),
        (call("delete_file", file_path="."), "not a file"),
        (write("half", "\ud83d"), "half of a"),
    ]
    model.script([request for request, _ in expected], "Done.")

    run = editor.ask()

    for observation, (_, phrase) in zip(run.observations, expected, strict=True):
        assert phrase in observation
    assert not editor.hunks()


def test_a_file_is_overwritten_only_once_all_of_it_was_seen(start, model):
    editor = start({"a.txt": "1\n2\n3\n"})
    overwrite = write("a.txt", "x\n")
    model.script(
        overwrite,
        read("a.txt", end_line=2),
        overwrite,
        read("a.txt", start_line=3),
        overwrite,
        "Done.",
    )

    assert editor.ask().oks == [False, True, False, True, True]


def test_a_write_keeps_the_files_line_endings_and_refuses_placeholders(start, model):
    editor = start({"a.py": "\ufeffa = 1\r\nb = 2\r\nc = 3\r\n"})
    lazy, full = "a = 0\n# ... rest unchanged ...\n", "a = 1\nx = 0\nb = 2\nc = 3"
    model.script(write("a.py", lazy), write("a.py", full), "Done.")

    run = editor.ask("Change @a.py")
    editor.command("acceptAll")
    editor.save_all()

    assert "Send the full text" in run.observations[0]
    assert (
        editor.root / "a.py"
    ).read_bytes() == "\ufeffa = 1\r\nx = 0\r\nb = 2\r\nc = 3\r\n".encode()


def test_a_failed_or_broken_edit_holds_back_the_finish_beside_it(start, model):
    editor = start({"a.py": "x = 1\n"})
    model.script(
        [replace("a.py", "y", "z"), finish("Wrong.")],
        [replace("a.py", "1", "(2"), finish("Broken.")],
        [replace("a.py", "(2", "2"), finish("Right.")],
    )

    run = editor.ask()

    assert "Syntax error at line 1" in run.observations[1]
    assert [event["text"] for event in run.of("answer")] == ["Right."]


def test_a_key_in_a_source_file_is_hidden_and_survives_a_rewrite(start, model):
    editor = start({"a.py": f"key = '{KEY}'\nn = 1\n"})

    def rewrite(request):
        return [
            write("a.py", request["messages"][-1]["content"].replace("n = 1", "n = 2")),
            finish(),
        ]

    model.script(read("a.py"), rewrite)

    editor.ask()
    editor.command("acceptAll")

    assert KEY not in model.sent()
    assert editor.text("a.py") == f"key = '{KEY}'\nn = 2\n"
