"""Wraps a bare model so that actions written as text come out as calls."""

import re
from dataclasses import replace

from ponder_lsp.models.faults import ToolsRefusedError
from ponder_lsp.models.model import AssistantMessage, Call, Listener, Model, Reply, Request
from ponder_lsp.models.text.actions import OBSERVATION
from ponder_lsp.models.text.dialects import DIALECTS, VERBATIM
from ponder_lsp.models.text.parser import parse
from ponder_lsp.models.text.signatures import Signatures
from ponder_lsp.models.text.thinking import split_thinking
from ponder_lsp.models.text.walk import Acted, Answered, Malformed, Parsed
from ponder_lsp.models.values import new_id
from ponder_lsp.models.wrapper import Wrapper

CALL_AGAIN = "Make the whole call again, as a function call."


class Watch:
    """Finds the end of the action while the reply streams in, in time linear in its length."""

    REREADS = 32
    """How often, at most, the text is parsed over. A long reply may so overshoot by 3%."""
    ALLOWANCE = 200_000

    def __init__(self, tools: Signatures) -> None:
        self._tools = tools
        self._seen = 0
        self._spent = 0

    def __call__(self, text: str) -> int | None:
        if len(text) < self._seen:
            self._seen = self._spent = 0  # A retry has begun.
        if len(text) == self._seen or self._spent > self.ALLOWANCE + self.REREADS * len(text):
            return None
        self._seen, self._spent = len(text), self._spent + len(text)
        parsed = parse(text, self._tools, ended=False)
        return parsed.end if isinstance(parsed, Acted) and parsed.settled else None


class Interpreted(Wrapper):
    """The `native` protocol, or `text`: by choice, or from when the endpoint refuses tools."""

    def __init__(self, inner: Model, dialect: str, native: bool) -> None:
        super().__init__(inner)
        self._dialect = DIALECTS[dialect]
        self._native = native

    async def reply(self, request: Request, listener: Listener) -> Reply:
        if self._native:
            try:
                return _natively(await self._inner.reply(request, listener), request)
            except ToolsRefusedError:
                self._native = False
                listener.notice(f"{self.name} has no native tools here; using the text protocol.")
        return await self._as_text(request, listener)

    async def _as_text(self, request: Request, listener: Listener) -> Reply:
        written = replace(request, messages=list(self._dialect.transcript(request.messages)))
        if not request.tools:
            return _without_thinking(await self._inner.reply(written, listener))
        tools = Signatures(request.tools, request.aliases)
        system = f"{request.system}\n\n{self._dialect.lesson(request.tools)}".lstrip()
        written = replace(written, system=system, tools=(), until=Watch(tools))
        reply = await self._inner.reply(written, listener)
        if reply.message.calls:
            return reply  # The server parsed the action itself.
        if not reply.problem:
            parsed = parse(reply.message.text, tools)
            if isinstance(parsed, Acted):
                parsed = _first_alone(parsed)
            reply = _interpreted(reply, parsed, self._dialect.reminder(request.tools))
        if reply.problem:
            # What the model made up for its broken action must not pass for a real result.
            text = re.split(rf"\n{OBSERVATION}|<observation>", reply.message.text, maxsplit=1)[0]
            return replace(reply, message=AssistantMessage(text, replay={VERBATIM: True}))
        return reply


def _natively(reply: Reply, request: Request) -> Reply:
    if reply.problem or reply.message.calls or not request.tools:
        return _without_thinking(reply)
    tools = Signatures(request.tools, request.aliases)
    return _interpreted(reply, parse(reply.message.text, tools, native=True), CALL_AGAIN)


def _first_alone(parsed: Acted) -> Parsed:
    """One action to a reply, and `finish` is an answer whether or not it is offered as a tool."""
    action = parsed.actions[0]
    answer = action.arguments.get("answer")
    if action.name == "finish" and isinstance(answer, str) and answer.strip():
        return Answered(parsed.thought, answer, reasoning=parsed.reasoning)
    return replace(parsed, actions=(action,))


def _interpreted(reply: Reply, parsed: Parsed, advice: str) -> Reply:
    thoughts = [reply.reasoning, parsed.reasoning]
    match parsed:
        case Acted(thought=thought, actions=actions):
            calls = tuple(Call(new_id(), action.name, action.arguments) for action in actions)
            reply = replace(reply, message=replace(reply.message, text=thought, calls=calls))
        case Answered(thought=thought, answer=answer):
            reply = replace(reply, message=replace(reply.message, text=answer))
            thoughts.append(thought)
        case Malformed(fault=fault):
            problem = f"Your reply could not be used, and nothing was run: {fault}. {advice}"
            reply = replace(reply, problem=problem)
    return replace(reply, reasoning="\n\n".join(filter(None, thoughts)))


def _without_thinking(reply: Reply) -> Reply:
    reasoning, start = split_thinking(reply.message.text)
    if not start:
        return reply
    message = replace(reply.message, text=reply.message.text[start:].strip())
    return replace(reply, message=message, reasoning=f"{reply.reasoning}\n\n{reasoning}".strip())
