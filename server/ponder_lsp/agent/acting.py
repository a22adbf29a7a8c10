"""Runs one reply's calls. Each gets a result, whatever happens."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from ponder_lsp.agent.run import Run
from ponder_lsp.agent.step import Step
from ponder_lsp.errors import PonderError
from ponder_lsp.events import Action, Observation
from ponder_lsp.logs import log
from ponder_lsp.models.model import Call, Reply, ToolResult
from ponder_lsp.tools.dialogue import finish
from ponder_lsp.tools.tool import Effect, Final, Flawed, MalformedCallError, Tool

MOST_CALLS = 300
EMPTY_REPLY = "Your reply was empty. Call a tool, or give your answer."


@dataclass(frozen=True)
class _Outcome:
    text: str
    ok: bool = True
    answer: str | None = None
    malformed: bool = False
    needs_attention: bool = False


CANCELLED = _Outcome("Cancelled by the user before it ended.", ok=False)
NOT_YET = _Outcome("Not finished: deal with the other results first.", ok=False)


@dataclass(frozen=True)
class _Job:
    """A call that is ready to run, or the reason why it is not."""

    call: Call
    tool: Tool | None
    arguments: dict[str, Any]
    refusal: PonderError | None = None

    @property
    def only_reads(self) -> bool:
        return self.tool is not None and self.tool.effect is Effect.READ


async def act(run: Run, reply: Reply) -> Step:
    message = reply.message
    if not message.calls:
        problem = reply.problem or ("" if message.text.strip() else EMPTY_REPLY)
        if problem:
            run.emit(Observation("reply", problem, ok=False))
            run.note(problem)
        answer = None if problem else message.text.strip()
        return Step(hash(message.text), answer, malformed=bool(problem))

    calls = message.calls
    outcomes: list[_Outcome] = []
    try:
        jobs = (_prepared(run, call, index >= MOST_CALLS) for index, call in enumerate(calls))
        for only_reads, group in groupby(jobs, lambda job: job.only_reads):
            batch = list(group)
            async with asyncio.TaskGroup() as tasks:
                # Reads run side by side, and are still reported in the order of the calls.
                ahead = [tasks.create_task(_outcome(run, job)) for job in batch[1:] if only_reads]
                for index, job in enumerate(batch):
                    if index:
                        await asyncio.sleep(0)  # Edits never wait, and the editor must be served.
                    work = ahead[index - 1] if ahead and index else _outcome(run, job)
                    outcomes.append(await _observed(run, job, work))
    finally:
        outcomes += [CANCELLED] * (len(calls) - len(outcomes))
        if any(outcome.needs_attention or not outcome.ok for outcome in outcomes):
            outcomes = [NOT_YET if o.answer is not None else o for o in outcomes]
        for call, outcome in zip(calls, outcomes, strict=True):
            run.record(ToolResult(call.id, call.name, outcome.text, outcome.ok))
    return Step(
        hash((repr([(call.name, call.arguments) for call in calls]), *outcomes)),
        next((outcome.answer for outcome in outcomes if outcome.answer is not None), None),
        all(outcome.malformed for outcome in outcomes),
    )


def _prepared(run: Run, call: Call, is_one_too_many: bool) -> _Job:
    try:
        if is_one_too_many or call.problem:
            raise MalformedCallError(call.problem or f"Over {MOST_CALLS} calls in one reply.")
        return _Job(call, *run.toolbox.prepare(call.name, call.arguments))
    except PonderError as refusal:
        return _Job(call, None, call.arguments, refusal)


async def _observed(run: Run, job: _Job, work: Awaitable[_Outcome]) -> _Outcome:
    if job.tool is finish:
        return await work
    name, outcome = job.tool.name if job.tool else job.call.name, CANCELLED
    run.emit(Action(name, job.arguments, job.call.id))
    try:
        outcome = await work
    finally:
        if job.tool and job.tool.effect is Effect.EXECUTE:
            run.record_command(bool(job.arguments.get("in_place")))
        run.conversation.before_write()
        run.emit(Observation(name, outcome.text, outcome.ok, job.call.id))
    return outcome


async def _outcome(run: Run, job: _Job) -> _Outcome:
    if job.tool is None:
        is_malformed = isinstance(job.refusal, MalformedCallError)
        return _Outcome(run.fitted(str(job.refusal)), ok=False, malformed=is_malformed)
    try:
        match await run.toolbox.run(job.tool, job.arguments):
            case Final(answer):
                return _Outcome("Shown to the user.", answer=answer)
            case Flawed(text):
                return _Outcome(run.fitted(text), needs_attention=True)
            case text:
                return _Outcome(run.fitted(text))
    except PonderError as error:
        return _Outcome(run.fitted(str(error)), ok=False)
    except OSError as error:
        return _Outcome(f"{job.tool.name} failed: {error.strerror or error}.", ok=False)
    except Exception as error:
        log.exception("The tool %s failed", job.tool.name)
        return _Outcome(f"{job.tool.name} hit a fault of its own ({type(error).__name__}).", False)
