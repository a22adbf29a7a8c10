"""Conversations that outgrow the model's window."""

import json

import pytest

from tests.harness.model import Status, finish, read

TASK = "Read every file, and keep the word PELICAN in mind."


def files(count, size):
    return {
        f"f{n}.txt": f"file {n} begins\n" + "some words here\n" * (size // 16) for n in range(count)
    }


def reader(count, limit=None):
    """Reads each file once. A request with no tools asks for a summary."""
    steps = iter([*(["Next.", read(f"f{n}.txt")] for n in range(count)), finish()])

    def reply(request):
        if limit and len(json.dumps(request)) > limit:
            return Status(400, "This model's maximum context length was exceeded.")
        return next(steps) if "tools" in request else "SUMMARY: many files were read."

    return reply


def observations(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def test_300_steps_end_well_in_a_16000_token_window(start, model):
    editor = start(
        files(300, 2000), env={"PONDER_CONTEXT_TOKENS": "16000", "PONDER_MAX_STEPS": "400"}
    )
    model.otherwise = reader(300)

    assert editor.ask(TASK).status == "done"

    assert max(int(headers["content-length"]) for headers in model.headers) < 16_000 * 4
    assert TASK in model.sent(-1) and "SUMMARY" in model.sent(-1)
    for request in model.requests:
        assert all("begins" in text for text in observations(request)[-10:])


def test_old_observations_are_masked_in_batches_and_say_how_to_get_them_back(start, model):
    model.otherwise = reader(60)

    assert start(files(60, 8000)).ask(TASK).status == "done"

    histories = [request["messages"] for request in model.requests]
    breaks = sum(b[: len(a)] != a for a, b in zip(histories, histories[1:], strict=False))  # noqa: RUF007
    assert 1 <= breaks <= 4 and all("tools" in request for request in model.requests)
    assert (
        observations(model.requests[-1])[0]
        == "[Old output removed. Call read_file again to see it.]"
    )


@pytest.mark.parametrize("limit", [15_000, 60_000])
def test_a_prompt_that_the_provider_finds_too_long_is_shortened(start, model, limit):
    model.otherwise = reader(30, limit)

    assert start(files(30, 5000)).ask(TASK).status == "done"

    assert TASK in model.sent(-1) and "file 29 begins" in model.sent(-1)
    assert len(model.requests) < 45


def test_a_prompt_that_can_never_fit_fails_clearly_and_rewind_recovers(start, model):
    editor = start()
    model.otherwise = reader(0, 20_000)

    run = editor.ask("word " * 10_000)
    editor.command("rewind")

    assert run.status == "failed" and "too long" in run.message.lower()
    assert editor.ask().status == "done"
