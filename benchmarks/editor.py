"""The least that an editor must do to drive the server, so that its own cost stays out of sight."""

import sys
from pathlib import Path
from time import perf_counter
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from benchmarks.rpc import Connection, Json

PROGRAM = Path(sys.executable).with_name("ponder-lsp")
CAPABILITIES = {
    "workspace": {
        "applyEdit": True,
        "workspaceEdit": {
            "documentChanges": True,
            "resourceOperations": ["create", "rename", "delete"],
        },
    },
    "window": {"workDoneProgress": True},
    "textDocument": {"publishDiagnostics": {}},
    "experimental": {"ponderEvents": True, "ponderFiles": True},
}


def pointed_at(url: str) -> dict[str, str]:
    return {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "sk-benchmark", "PONDER_MODEL": "mock"}


def span(line: int, character: int = 0) -> Json:
    place = {"line": line, "character": character}
    return {"start": place, "end": place}


class Editor:
    """Its text is ASCII with LF endings, so a column is an index."""

    def __init__(
        self,
        root: Path,
        environment: dict[str, str],
        program: Path = PROGRAM,
        settings: Json | None = None,
    ) -> None:
        self.running = False
        self.buffers: dict[str, list[str]] = {}
        self.versions: dict[str, int] = {}
        self.server = Connection([str(program)], root, environment, True, self.serve)
        folders = [{"uri": root.as_uri(), "name": root.name}]
        hello = {"processId": None, "rootUri": root.as_uri(), "workspaceFolders": folders}
        hello |= {"capabilities": CAPABILITIES, "initializationOptions": settings}
        self.server.request("initialize", hello)
        self.handshake = (perf_counter() - self.server.launched) * 1000
        self.server.notify("initialized", {})

    def __enter__(self) -> Editor:
        return self

    def __exit__(self, *error: object) -> None:
        self.server.request("shutdown", None)
        self.server.notify("exit", {})
        self.server.close()

    def command(self, name: str, **argument: object) -> Json:
        params = {"command": f"ponder.{name}", "arguments": [argument]}
        result = self.server.request("workspace/executeCommand", params)
        if not result["ok"]:
            raise RuntimeError(f"ponder.{name} failed: {result['message']}")
        return result

    def start(self, prompt: str, **context: object) -> None:
        self.asked, self.running = len(self.server.heard), True
        self.command("ask", prompt=prompt, **context)

    def ask(self, prompt: str, **context: object) -> list[Json]:
        self.start(prompt, **context)
        return self.finish()

    def finish(self) -> list[Json]:
        """The run's events, once it has ended well and every tool has succeeded."""
        self.server.wait(lambda message: event(message).get("type") == "finished", self.asked)
        events = self.events()
        for one in events:
            if one.get("ok") is False or one.get("status", "done") != "done":
                raise RuntimeError(f"The run went wrong: {one}")
        return events

    def events(self) -> list[Json]:
        return [one for message in self.server.heard[self.asked :] if (one := event(message))]

    def open(self, path: Path) -> str:
        uri = path.as_uri()
        text = path.read_text()
        self.buffers[uri], self.versions[uri] = text.split("\n"), 1
        document = {"uri": uri, "languageId": "python", "version": 1, "text": text}
        self.server.notify("textDocument/didOpen", {"textDocument": document})
        return uri

    def text(self, uri: str) -> str:
        return "\n".join(self.buffers[uri])

    def change(self, uri: str, edits: list[tuple[Json, str]]) -> None:
        lines = self.buffers[uri]
        for place, text in edits:
            first, last = place["start"], place["end"]
            before = lines[first["line"]][: first["character"]]
            after = lines[last["line"]][last["character"] :]
            lines[first["line"] : last["line"] + 1] = (before + text + after).split("\n")
        self.versions[uri] += 1
        changes = [{"range": place, "text": text} for place, text in edits]
        document = {"uri": uri, "version": self.versions[uri]}
        self.server.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": changes}
        )

    def code_actions(self, uri: str, line: int) -> list[Json]:
        params = {"textDocument": {"uri": uri}, "range": span(line), "context": {"diagnostics": []}}
        return self.server.request("textDocument/codeAction", params) or []

    def serve(self, method: str, params: Any) -> object:
        match method:
            case "ponder/event" if params["type"] == "finished":
                self.running = False
            case "ponder/open" if params["uri"] not in self.buffers:
                self.open(path_of(params["uri"]))
            case "window/showDocument":
                return {"success": True}
            case "ponder/save":
                for uri in params["uris"]:
                    path_of(uri).write_text(self.text(uri))
                    self.server.notify("textDocument/didSave", {"textDocument": {"uri": uri}})
            case "workspace/applyEdit":
                for change in params["edit"]["documentChanges"]:
                    edits = [(edit["range"], edit["newText"]) for edit in change["edits"]]
                    edits.sort(key=lambda edit: edit[0]["start"]["line"])
                    self.change(change["textDocument"]["uri"], edits[::-1])
                return {"applied": True}
        return None


def event(message: Json) -> Json:
    if message.get("method") != "ponder/event":
        return {}
    return message["params"] | {"arrived": message["arrived"]}


def path_of(uri: str) -> Path:
    return Path(url2pathname(urlparse(uri).path))
