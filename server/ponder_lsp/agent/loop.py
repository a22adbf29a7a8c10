"""The ReAct loop: thought, action, observation."""

from ponder_lsp.agent.acting import act
from ponder_lsp.agent.limits import Ending, Limits
from ponder_lsp.agent.run import Run
from ponder_lsp.events import Answer, Thought


async def react(run: Run) -> Ending:
    limits = Limits(run.settings)
    while True:
        if run.read_inbox():
            limits.forget_repeats()
        if ending := limits.reached(run.usage):
            return ending

        reply = await run.think()
        message = reply.message
        for thought in (reply.reasoning, message.text if message.calls else ""):
            if thought.strip():
                run.emit(Thought(thought.strip()))

        step = await act(run, reply)
        await run.accept_staged()
        if warning := limits.count(step):
            run.note(warning)

        if step.answer is None:
            continue
        if failure := await run.verify():
            if limits.may_retry_check():
                run.note(failure)
                continue
            run.emit(Answer(step.answer))
            return Ending("stopped", f"The check still fails: {run.settings.check}")
        run.emit(Answer(step.answer))
        if not run.inbox:
            return Ending("done")
