"""A tool is a typed function with a docstring and one effect. All else derives from those."""

from __future__ import annotations  # Else a field's type would load its lazy import.

import enum
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from ponder_lsp.errors import PonderError
lazy from ponder_lsp.tools.approval import Permit
lazy from ponder_lsp.tools.context import Context

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
JSON_TYPES |= {dict[str, Any]: "object", list[str]: "array"}

ARGUMENT_ALIASES = {
    "file_path": ("path", "file", "filename", "filepath", "file_name", "source", "old_path"),
    "path": ("directory", "dir", "folder", "file_path", "dir_path"),
    "new_path": ("destination", "target", "to", "new_file_path"),
    "content": ("contents", "text", "file_text"),
    "old_string": ("old", "old_str", "old_text", "search"),
    "new_string": ("new", "new_str", "new_text", "replace"),
    "pattern": ("regex", "query"),
    "command": ("cmd",),
    "expression": ("expr",),
    "answer": ("result", "message", "summary", "text"),
    "server_name": ("server",),
    "tool_name": ("tool",),
}

type PermitFactory = Callable[..., Permit | Awaitable[Permit | None] | None]


class Effect(enum.Enum):
    READ = enum.auto()
    STAGE = enum.auto()
    EXECUTE = enum.auto()
    NETWORK = enum.auto()


@dataclass(frozen=True)
class Final:
    """A tool's result that ends the run with this answer."""

    answer: str


@dataclass(frozen=True)
class Flawed:
    """A success that the model must look at before it may finish."""

    text: str


Result = str | Final | Flawed


class MalformedCallError(PonderError):
    """The call itself is wrong, as opposed to a call that was right and failed."""


Function = Callable[..., Awaitable[Result]]


@dataclass(frozen=True)
class Tool:
    function: Function
    effect: Effect
    aliases: tuple[str, ...]
    offered: Callable[[Context], bool]
    permit: PermitFactory | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.function).parameters.items())[1:])

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Types and names alone: titles, defaults and null branches cost tokens in each request."""
        properties = {name: _schema(p.annotation) for name, p in self.parameters.items()}
        required = [name for name, p in self.parameters.items() if p.default is p.empty]
        schema = {"type": "object", "properties": properties}
        return schema | {"required": required} if required else schema

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model's arguments, under their proper names and types."""
        arguments = {}
        for key, value in given.items():
            name = self._parameter(key)
            if value is not None:
                arguments[name] = self._convert(name, value)
        if missing := [name for name in self.schema.get("required", ()) if name not in arguments]:
            raise self._malformed(f"{', '.join(missing)} is missing")
        return arguments

    def _parameter(self, key: str) -> str:
        snake = "".join(f"_{c.lower()}" if c.isupper() else c for c in key)
        if snake in self.parameters:
            return snake
        for name in self.parameters:
            if snake in ARGUMENT_ALIASES.get(name, ()):
                return name
        raise self._malformed(f"there is no argument {key!r}")

    def _convert(self, name: str, value: Any) -> Any:
        kind = _without_none(self.parameters[name].annotation)
        if type(value) is kind:
            return value
        if kind is str and type(value) in (int, float):
            return str(value)
        adapter: TypeAdapter[Any] = TypeAdapter(kind)
        try:
            if isinstance(value, str) and JSON_TYPES[kind] in ("object", "array"):
                return adapter.validate_json(value)
            return adapter.validate_python(value)
        except ValidationError:
            raise self._malformed(f"{name} must be of type {JSON_TYPES[kind]}") from None

    def _malformed(self, fault: str) -> MalformedCallError:
        names = (n if p.default is p.empty else f"{n}?" for n, p in self.parameters.items())
        return MalformedCallError(f"Bad arguments: {fault}. Call {self.name}({', '.join(names)}).")


def tool(
    effect: Effect,
    *,
    aliases: tuple[str, ...] = (),
    offered: Callable[[Context], bool] = lambda context: True,
    permit: PermitFactory | None = None,
) -> Callable[[Function], Tool]:
    """Declare `async def name(context, ...)` a tool. It fails by raising `PonderError`.

    A tool that executes or uses the network runs only once approved. `permit` takes the same
    arguments as the tool and words that approval, or returns None where this call needs none.
    """
    return lambda function: Tool(function, effect, aliases, offered, permit)


def _without_none(annotation: Any) -> Any:
    options = get_args(annotation)
    return options[0] if type(None) in options else annotation


def _schema(annotation: Any) -> dict[str, Any]:
    kind = JSON_TYPES[_without_none(annotation)]
    return {"type": kind, "items": {"type": "string"}} if kind == "array" else {"type": kind}
