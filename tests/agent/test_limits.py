import itertools

from tests.harness.model import Status, call, read


def sums():
    numbers = itertools.count()
    return lambda request: call("calculator", expression=f"{next(numbers)} + 1")


def test_a_repeated_action_is_warned_the_third_time_and_stopped_the_fifth(start, model):
    model.otherwise = call("list_files")

    run = start().ask()

    assert run.status == "stopped" and "repeated" in run.message
    assert ["Warning" in model.sent(n) for n in range(len(model.requests))] == [False] * 3 + [
        True
    ] * 2


def test_a_cycle_of_several_actions_is_stopped_too(start, model):
    model.script(*[read("a"), read("b"), call("list_files")] * 9)

    assert start({"a": "a", "b": "b"}).ask().status == "stopped"
    assert len(model.requests) == 15


def test_three_malformed_replies_in_a_row_end_the_run(start, model):
    model.script(call("nope"), "", call("read_file"))

    run = start().ask()

    assert run.status == "failed" and "3 malformed replies" in run.message


def test_the_step_limit_is_on_by_default_and_offers_to_continue(start, model):
    editor = start()
    editor.choose = lambda question: model.script("Finished at last.") or "Continue"
    model.otherwise = sums()

    run = editor.ask()

    assert run.status == "stopped" and run.finished["usage"]["requests"] == 100
    assert editor.finish(editor.events.index(run.finished) + 1).answer == "Finished at last."


def test_a_token_budget_stops_the_run(start, model):
    model.otherwise = sums()

    run = start(env={"PONDER_TOKEN_BUDGET": "2000"}).ask()

    assert run.status == "stopped" and "2,000 tokens" in run.message
    assert (
        2000
        <= run.finished["usage"]["input_tokens"] + run.finished["usage"]["output_tokens"]
        < 3500
    )


def test_a_failed_run_leaves_the_conversation_usable(start, model):
    editor = start()
    model.script(Status(401, "Incorrect API key"), "Hello.")

    assert editor.ask().status == "failed"
    assert editor.ask().answer == "Hello."
