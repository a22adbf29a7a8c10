"""Tools that speak to the user."""

from ponder_lsp.host import Question
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.tool import Effect, Final, tool


@tool(Effect.READ, aliases=("ask_followup_question", "ask"))
async def ask_user(
    context: Context, question: str, options: list[str] | None = None
) -> str | Final:
    """Ask only if blocked."""
    if not options:
        return Final(question)
    answer = await context.host.ask(Question("The model asks", question, tuple(options)))
    if answer.choice is None and not answer.reason:
        return Final("\n".join([question, "", *(f"- {option}" for option in options)]))
    return f"The user answered: {' '.join(filter(None, (answer.choice, answer.reason)))}"


@tool(Effect.READ, aliases=("final_answer", "attempt_completion", "done"))
async def finish(context: Context, answer: str) -> Final:
    """End the task."""
    return Final(answer)
