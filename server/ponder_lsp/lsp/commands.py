"""The LSP commands. Each converts its arguments, calls the agent, and converts back."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from itertools import islice
from typing import Any

from lsprotocol import types

from ponder_lsp.agent.configuration import FLAGS
from ponder_lsp.errors import PonderError
from ponder_lsp.events import plain, to_json
from ponder_lsp.logs import log
from ponder_lsp.lsp.arguments import Arguments
from ponder_lsp.lsp.host import LspHost
from ponder_lsp.models.connect import list_models
from ponder_lsp.models.presets import PRESETS
from ponder_lsp.workspace.secret_files import is_secret

MOST_COMPLETIONS = 50

Result = dict[str, Any] | None


class Commands:
    """`ponder.acceptAll` is the method `accept_all`, and so on."""

    def __init__(self, host: LspHost) -> None:
        self._host, self._agent = host, host.agent

    async def execute(self, command: str, given: Sequence[Any]) -> dict[str, Any]:
        name = re.sub("[A-Z]", lambda c: f"_{c[0].lower()}", command.removeprefix("ponder."))
        handler: Callable[[Arguments], Awaitable[Result]] = getattr(self, name)
        client = self._host.client
        try:
            result = await handler(Arguments(given, self._host.buffers)) or {}
        except Exception as error:
            message = str(error)
            if not isinstance(error, PonderError):
                log.exception("%s failed", command)
                message = f"{command} hit a fault of its own ({error!r})."
            message = self._agent.configuration.secrets().hide(message)
            client.show(message, types.MessageType.Warning)
            return {"ok": False, "message": message}
        if "message" in result and not client.wants("Panel"):
            client.show(result["message"])
        return {"ok": True, **result}

    async def ask(self, arguments: Arguments) -> Result:
        ask = arguments.ask(self._agent.workspace, self._host.buffers.latest)
        return {"queued": self._agent.ask(ask)}

    async def cancel(self, arguments: Arguments) -> None:
        await self._agent.cancel()

    async def answer(self, arguments: Arguments) -> None:
        choice, reason = arguments.get("choice", str), arguments.get("reason", str)
        self._host.questions.answer(arguments.required("id"), choice, reason or "")

    async def accept(self, arguments: Arguments) -> Result:
        return {"message": await self._agent.accept(self._chosen(arguments))}

    async def reject(self, arguments: Arguments) -> Result:
        reason = arguments.get("reason", str) or ""
        return {"message": await self._agent.reject(self._chosen(arguments), reason)}

    async def accept_all(self, arguments: Arguments) -> Result:
        return {"message": await self._agent.accept(self._agent.review.ids())}

    async def reject_all(self, arguments: Arguments) -> Result:
        reason = arguments.main("reason") or ""
        return {"message": await self._agent.reject(self._agent.review.ids(), reason)}

    async def redo(self, arguments: Arguments) -> None:
        self._agent.redo(arguments.required("hunk"))

    async def undo(self, arguments: Arguments) -> Result:
        return {"message": await self._agent.undo()}

    async def auto_accept(self, arguments: Arguments) -> Result:
        enabled = arguments.get("enabled", bool)
        enabled = not self._agent.conversations.auto_accept if enabled is None else enabled
        self._agent.set_auto_accept(enabled)
        how = "are accepted as they come, in this conversation" if enabled else "wait for review"
        return {"enabled": enabled, "message": f"Edits now {how}."}

    async def plan(self, arguments: Arguments) -> Result:
        enabled = arguments.get("enabled", bool)
        enabled = self._agent.plan_mode = not self._agent.plan_mode if enabled is None else enabled
        self._host.send_state()
        return {"enabled": enabled, "message": f"Plan mode is {'on' if enabled else 'off'}."}

    async def check(self, arguments: Arguments) -> None:
        self._agent.run_check()

    async def show(self, arguments: Arguments) -> Result:
        return await self._host.pages.open_both()

    async def proposed(self, arguments: Arguments) -> Result:
        if (path := arguments.path()) is None:
            raise PonderError("This command needs a file's `uri`.")
        workspace = self._agent.workspace
        document = workspace.holder(path) or workspace.document(path)
        kinds = [f.kind for f in self._agent.feed.proposal.files if f.path == str(document.path)]
        return {"text": "" if kinds == ["delete"] else "".join(document.top())}

    async def new(self, arguments: Arguments) -> None:
        await self._agent.new()

    async def resume(self, arguments: Arguments) -> Result:
        await self._agent.resume(arguments.main("id"))
        return await self.history(arguments)

    async def rewind(self, arguments: Arguments) -> Result:
        prompt = await self._agent.rewind()
        return {"prompt": prompt, **await self.history(arguments)}

    async def conversations(self, arguments: Arguments) -> Result:
        listed = await asyncio.to_thread(self._agent.conversations.listed)
        return {"conversations": [plain(listing) for listing in listed]}

    async def history(self, arguments: Arguments) -> dict[str, Any]:
        return {"events": [to_json(event) for event in self._agent.feed.events]}

    async def files(self, arguments: Arguments) -> Result:
        workspace, query = self._agent.workspace, (arguments.main("query") or "").lower()
        names = (
            workspace.name(path)
            for path in workspace.walk()
            if query in path.as_posix().lower() and not is_secret(path)
        )
        found = islice((name for name in names if query in name.lower()), MOST_COMPLETIONS)
        return {"files": await asyncio.to_thread(list, found)}

    async def providers(self, arguments: Arguments) -> Result:
        names = ("name", "label", "needs_key", "needs_url", "default_model")
        return {"providers": [{n: getattr(p, n) for n in names} for p in PRESETS.values()]}

    async def models(self, arguments: Arguments) -> Result:
        configuration = self._agent.configuration
        models = await list_models(configuration.settings())
        return {"models": models, "current": configuration.model_name()}

    async def model(self, arguments: Arguments) -> Result:
        name = arguments.required("name")
        self._agent.configuration.override(FLAGS, {"model": name})
        self._host.send_state()
        return {"message": f"The next run uses {name}."}

    def _chosen(self, arguments: Arguments) -> set[str]:
        if hunk := arguments.main("hunk"):
            return {hunk}
        if path := arguments.path():
            return self._agent.review.ids(path)
        raise PonderError("Name a `hunk` or a file's `uri`, or use a code action.")
