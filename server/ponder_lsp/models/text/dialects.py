"""How each dialect is taught, and how a conversation is written out in it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ponder_lsp.models.model import AssistantMessage, Message, ToolResult, ToolSpec, UserMessage
from ponder_lsp.models.text.signatures import Action
from ponder_lsp.models.values import compact

VERBATIM = "verbatim"
"""A key of `replay`: the message is a malformed reply, to be shown as it was written."""

SAMPLE = Action(
    "replace_in_file", {"file_path": "a.py", "old_string": "x = 1", "new_string": "x = 2"}
)
READ_SAMPLE = Action("read_file", {"file_path": "a.py"})
QUOTED = "Values are literals; strings are quoted and escaped as in JSON."


def _call(action: Action) -> str:
    arguments = ", ".join(f"{name}={compact(value)}" for name, value in action.arguments.items())
    return f"{action.name}({arguments})"


def _elements(action: Action) -> str:
    lines = [f"<{name}>{_raw(value)}</{name}>" for name, value in action.arguments.items()]
    return "\n".join((action.name, *lines))


def _raw(value: Any) -> str:
    return value if isinstance(value, str) else compact(value)


def _lone(action: Action) -> str:
    """A lone path as it is, and anything else as JSON."""
    path = action.arguments.get("file_path") if len(action.arguments) == 1 else None
    plain = isinstance(path, str) and path.replace("/", "_").replace(".", "_").isidentifier()
    return str(path) if plain else compact(action.arguments)


@dataclass(frozen=True)
class Dialect:
    thought: str
    action: Callable[[Action], str]
    answer: Callable[[str], str]
    observation: str
    rule: str

    def step(self, thought: str, action: Action) -> str:
        opening = self.thought.format(thought.strip()) + "\n" if thought.strip() else ""
        return opening + self.action(action)

    def lesson(self, tools: Sequence[ToolSpec]) -> str:
        listing = "\n".join(f"- {_heading(tool)}: {tool.description}" for tool in tools)
        return (
            f"Tools:\n{listing}\n\n{self.reminder(tools)}\n"
            "Calls cannot be batched here: after one action, stop. "
            "Its observation comes in the next message; never write one."
        )

    def reminder(self, tools: Sequence[ToolSpec]) -> str:
        edits = any(tool.name == SAMPLE.name for tool in tools)
        samples = [("I need to see the file.", READ_SAMPLE), ("The value is wrong.", SAMPLE)]
        steps = "\n\nor:\n".join(self.step(*sample) for sample in samples[: 1 + edits])
        return (
            f"Reply with a one-line thought and exactly one action, like this:\n{steps}\n\n"
            f"{self.rule} When the task is done, or needs no tool, reply:\n"
            + self.answer("Your answer to the user.")
        )

    def transcript(self, messages: Sequence[Message]) -> Iterator[Message]:
        """The conversation with no native calls. Each message depends on nothing after it."""
        waiting: dict[str, AssistantMessage] = {}
        for message in messages:
            match message:
                case UserMessage():
                    yield message
                case AssistantMessage(calls=()):
                    as_written = message.replay.get(VERBATIM) or not message.text.strip()
                    yield AssistantMessage(
                        message.text if as_written else self.answer(message.text)
                    )
                case AssistantMessage():
                    # Parallel calls, from before a switch of protocol, become one step each.
                    for place, call in enumerate(message.calls):
                        thought = "" if place else message.text
                        step = self.step(thought, Action(call.name, call.arguments))
                        waiting[call.id] = AssistantMessage(step)
                case ToolResult():
                    if message.call_id in waiting:
                        yield waiting.pop(message.call_id)
                    yield UserMessage("", self.observation.format(message.text))


def _heading(tool: ToolSpec) -> str:
    required = tool.parameters.get("required", ())
    names = (
        name
        + ("" if name in required else "?")
        + ("" if schema.get("type") == "string" else f": {schema.get('type')}")
        for name, schema in tool.parameters.get("properties", {}).items()
    )
    return f"{tool.name}({', '.join(names)})"


DIALECTS = {
    "tags": Dialect(
        "<thought>{}</thought>",
        lambda action: f"<action>{_call(action)}</action>",
        lambda answer: f"<final_answer>{answer}</final_answer>",
        "<observation>{}</observation>",
        QUOTED,
    ),
    "tool_code": Dialect(
        "{}",
        lambda action: f"<tool_code>\n{_elements(action)}\n</tool_code>",
        lambda answer: answer,
        "Observation: {}",
        "Values are raw text, with no quotes or escapes.",
    ),
    "call": Dialect(
        "Thought: {}",
        lambda action: f"Action: {_call(action)}",
        lambda answer: f"Action: finish(answer={compact(answer)})",
        "Observation: {}",
        QUOTED,
    ),
    "input": Dialect(
        "Thought: {}",
        lambda action: f"Action: {action.name}\nAction Input: {_lone(action)}",
        lambda answer: f"Final Answer: {answer}",
        "Observation: {}",
        "Several arguments go in one JSON object.",
    ),
    "bracket": Dialect(
        "Thought: {}",
        lambda action: f"Action: {action.name}[{_lone(action)}]",
        lambda answer: f"Action: finish[{answer}]",
        "Observation: {}",
        "Several arguments go in one JSON object.",
    ),
}
