from tests.harness.model import Call, call, finish, read, replace, write


def test_names_that_models_reach_for_are_understood(start, model):
    editor = start({"d/a.txt": "a\n"})
    model.script(
        [
            call("write_file", path="n.txt", content=42),
            call("list_files", directory="d"),
            call("edit_file", filePath="d/a.txt", old_str="a", new_str="b", replace_all="true"),
        ],
        "Done.",
    )

    run = editor.ask()

    assert all(run.oks)
    assert [action["tool"] for action in run.of("action")] == [
        "write_to_file",
        "list_files",
        "replace_in_file",
    ]
    assert run.of("action")[0]["arguments"] == {"file_path": "n.txt", "content": "42"}


def test_a_malformed_call_is_told_how_to_do_better(start, model):
    editor = start({"a.txt": "a\n"})
    model.script(
        call("read_file"),
        call("read_file", file_path="a.txt", start_line="top"),
        read("a.txt"),
        call("teleport"),
        Call("read_file", '{"file_path": "a.t'),
        finish(),
    )

    run = editor.ask()

    assert run.status == "done" and run.oks == [False, False, True, False, False]
    assert "Call read_file(file_path, start_line?, end_line?)" in run.observations[0]
    assert "start_line must be of type integer" in run.observations[1]
    assert "Use one of: read_file, list_files" in run.observations[3]


def test_plan_mode_changes_and_runs_nothing_whatever_the_model_calls(start, model, project):
    editor = start({"a.txt": "a\n"}, options={"allow": ["touch"], "auto_accept": True})
    command = call("run_command", command="touch made", in_place=True)
    model.script(
        [
            write("n", "n"),
            replace("a.txt", "a", "b"),
            call("delete_file", file_path="a.txt"),
            command,
        ],
        "A plan.",
    )

    run = editor.ask(mode="plan")

    assert run.oks == [False] * 4 and run.answer == "A plan."
    assert not editor.hunks() and not (project / "made").exists()
    assert not editor.received("window/showMessageRequest")


def test_a_question_without_options_ends_the_run_and_the_next_ask_answers_it(start, model):
    editor = start()
    model.script(call("ask_user", question="Which port?"), "Then 80.")

    assert editor.ask().answer == "Which port?"
    assert editor.ask("Eighty.").answer == "Then 80."
    assert model.requests[1]["messages"][-1]["content"] == "Eighty."


def test_lookup_and_diagnostics_come_from_a_plugin_and_say_what_text_they_describe(start, model):
    files = {"a.py": "# area\nx = '🚢', area()\n", "b.py": "def area(): ...\n", ".env": "T=1\n"}
    editor = start(files, flags=["Lookup"])
    editor.handlers["ponder/lookup"] = lambda p: [
        {"uri": editor.uri("b.py"), "line": 0, "label": "definition"}
    ]
    editor.handlers["ponder/diagnostics"] = lambda p: [
        {"uri": editor.uri(name), "line": 1, "label": f"error: in {name}"}
        for name in ("a.py", ".env")
    ]
    model.script(
        call("lookup", symbol="area", file_path="a.py"),
        replace("a.py", "x =", "y ="),
        call("diagnostics"),
        "Done.",
    )

    found, _, problems = editor.ask().observations

    assert editor.received("ponder/lookup") == [
        {"uri": editor.uri("a.py"), "line": 1, "character": 10}
    ]
    assert found == "b.py:1: definition: def area(): ..."
    assert (
        problems
        == "a.py:2: error: in a.py\n[For a.py, this describes the text without your pending edits.]"
    )
