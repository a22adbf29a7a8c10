"""Gives the values in a written action their names and types, by the tool's schema."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ponder_lsp.models.model import ToolSpec
from ponder_lsp.models.text.literals import Cursor, UnreadableError, literal
from ponder_lsp.models.values import flaw

FINISH = ToolSpec("finish", "", {"properties": {"answer": {"type": "string"}}})
PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "object": (dict,),
    "array": (list,),
}


@dataclass(frozen=True)
class Action:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Signature:
    name: str
    types: Mapping[str, str]
    """Each parameter's JSON type, in order."""
    known: bool = True

    @property
    def first(self) -> str | None:
        return next(iter(self.types), None)

    def bind(
        self, positional: Sequence[Any] = (), named: Mapping[str, Any] | None = None
    ) -> Action:
        """An unknown tool or a missing argument passes: the toolbox has the correction."""
        arguments = dict(named or {})
        if len(positional) == 1 and isinstance(positional[0], dict) and not arguments:
            arguments, positional = positional[0], ()
        if self.known and len(positional) > len(self.types):
            raise UnreadableError(f"{self.name} takes only ({', '.join(self.types)})")
        placed = dict(zip(self.types, positional, strict=False))
        if twice := placed.keys() & arguments.keys():
            raise UnreadableError(f"{min(twice)} is given twice")
        arguments = {name: self._typed(name, v) for name, v in (placed | arguments).items()}
        if fault := flaw(arguments):
            raise UnreadableError(f"its arguments are unusable, as {fault}")
        return Action(self.name, arguments)

    def _typed(self, name: str, value: Any) -> Any:
        wanted = PYTHON_TYPES.get(self.types.get(name, ""))
        if not (wanted and isinstance(value, str)):
            return value
        cursor = Cursor(value.strip())
        try:
            read = literal(cursor)
        except UnreadableError:
            return value
        return read if cursor.done and type(read) in wanted else value


class Signatures:
    def __init__(self, tools: Sequence[ToolSpec], aliases: Mapping[str, str]) -> None:
        self._tools = {tool.name: tool for tool in (FINISH, *tools)}
        self._aliases = aliases

    def __getitem__(self, written: str) -> Signature:
        name = written.lower().removesuffix(".call").rpartition(".")[2].replace("-", "_")
        tool = self._tools.get(name) or self._tools.get(self._aliases.get(name, ""))
        if tool is None:
            return Signature(written, {}, known=False)
        properties = tool.parameters.get("properties", {})
        return Signature(tool.name, {key: str(p.get("type")) for key, p in properties.items()})
