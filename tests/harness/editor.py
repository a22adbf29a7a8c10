"""A stand-in editor that drives the real server process, and answers it as real ones do."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests.harness.buffer import Buffer
from tests.harness.connection import NO_REPLY, Connection, RpcError


class Editor(Connection):
    def __init__(
        self,
        root,
        environment,
        *,
        folders=None,
        flags=(),
        encoding="utf-16",
        file_operations=True,
        options=None,
        name="test",
        choose=lambda question: None,
        **connection,
    ):
        self.root, self.encoding = Path(root), encoding
        self.buffers, self.events, self.diagnostics, self.state = {}, [], {}, {}
        self.files, self.check = [], None
        self.attaches = True
        """False for an editor that tells the server nothing of the files that an edit opens."""
        self.choose = choose
        """Answers `showMessageRequest` with a title, None to dismiss it, or NO_REPLY."""
        self.handlers = {
            "workspace/applyEdit": self.apply_edit,
            "window/showMessageRequest": self._choose,
            "window/showDocument": self._show,
            "ponder/open": lambda params: self._show(params) and None,
            "ponder/save": lambda params: (
                [self.save(self.path(u)) for u in params["uris"]] and None
            ),
        }
        self._unattached, self._after_reply = set(), []
        super().__init__(environment, root, **connection)
        folders = [self.root] if folders is None else folders
        edit = {"documentChanges": True}
        if file_operations:
            edit["resourceOperations"] = ["create", "rename", "delete"]
        capabilities = {
            "general": {"positionEncodings": [encoding]},
            "window": {"workDoneProgress": True, "showDocument": {"support": True}},
            "workspace": {"applyEdit": True, "workspaceEdit": edit},
            "experimental": {f"ponder{flag}": True for flag in ("Events", *flags)},
        }
        params = {
            "processId": None,
            "clientInfo": {"name": name},
            "rootUri": folders[0].as_uri() if folders else None,
            "workspaceFolders": [{"uri": f.as_uri(), "name": f.name} for f in folders],
            "capabilities": capabilities,
            "initializationOptions": options,
        }
        self.capabilities = self.request("initialize", params)["capabilities"]
        self.notify("initialized", {})

    # Files

    def uri(self, name):
        return name if str(name).startswith("untitled:") else (self.root / name).as_uri()

    def path(self, uri):
        return uri if uri.startswith("untitled:") else Path(unquote(urlsplit(uri).path))

    def buffer(self, name):
        return self.buffers[self.uri(name)]

    def text(self, name):
        """What the user would see in the file."""
        buffer = self.buffers.get(self.uri(name))
        return buffer.text if buffer else (self.root / name).read_bytes().decode("utf-8-sig")

    def open(self, name, text=None, codec="utf-8", attach=True):
        with self.changed:
            uri, path = self.uri(name), self.root / name
            saved = path.read_bytes().decode(codec) if path.is_file() else ""
            text = saved.removeprefix("\ufeff") if text is None else text
            self.buffers[uri] = Buffer(text, self.encoding, 1, saved.startswith("\ufeff"), codec)
            if not attach:
                return self._unattached.add(uri)
            self._unattached.discard(uri)
            item = {"uri": uri, "languageId": "text", "version": 1, "text": text}
            return self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, name, start, end, text):
        with self.changed:
            self.report(self.uri(name), [self.buffer(name).change(start, end, text)])

    def type(self, name, old, new):
        """Change the first `old` to `new`, touching only the characters that differ."""
        start = self.text(name).index(old)
        while old and new and old[0] == new[0]:
            start, old, new = start + 1, old[1:], new[1:]
        while old and new and old[-1] == new[-1]:
            old, new = old[:-1], new[:-1]
        self.change(name, start, start + len(old), new)

    def set_text(self, name, text):
        with self.changed:
            self.buffer(name).text = text
            self.report(self.uri(name), [{"text": text}])

    def report(self, uri, changes):
        self.buffers[uri].version += 1
        if uri not in self._unattached:
            document = {"uri": uri, "version": self.buffers[uri].version}
            params = {"textDocument": document, "contentChanges": changes}
            self.notify("textDocument/didChange", params)

    def save(self, name):
        with self.changed:
            buffer = self.buffer(name)
            (self.root / name).write_bytes(
                ("\ufeff" * buffer.bom + buffer.text).encode(buffer.codec)
            )
            if self.uri(name) not in self._unattached:
                self.notify("textDocument/didSave", {"textDocument": {"uri": self.uri(name)}})

    def save_all(self):
        for uri in list(self.buffers):
            self.save(self.path(uri))

    def close_file(self, name):
        with self.changed:
            if self.buffers.pop(self.uri(name), None):
                self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(name)}})

    # The agent

    def command(self, name, /, *arguments, **fields):
        return self.result(self.begin_command(name, *arguments, **fields))

    def begin_command(self, name, /, *arguments, **fields):
        arguments = [*arguments, fields] if fields else list(arguments)
        params = {"command": f"ponder.{name}", "arguments": arguments}
        return self.begin("workspace/executeCommand", params)

    def start(self, prompt="Do it.", file=None, **fields):
        """Begin a run; `finish` takes what this returns."""
        since = len(self.events)
        where = {"uri": self.uri(file)} if file else {}
        result = self.command("ask", prompt=prompt, **where, **fields)
        assert result["ok"], result
        return since

    def finish(self, since=0):
        self.until(lambda: any(e["type"] == "finished" for e in self.events[since:]))
        return Run(self.events[since:])

    def ask(self, prompt="Do it.", file=None, **fields):
        return self.finish(self.start(prompt, file, **fields))

    def hunks(self, name=None):
        """As the last `proposal` event has them."""
        files = [f for f in self.files if name is None or f["uri"] == self.uri(name)]
        return [hunk for file in files for hunk in file["hunks"]]

    def until_states(self, *states):
        self.until(lambda: tuple(hunk["state"] for hunk in self.hunks()) == states, 20)

    def question(self):
        return self.until(lambda: self.state.get("questions"))[0]

    def actions(self, name, line=0, end=None, diagnostics=()):
        start = {"line": line, "character": 0}
        place = {"start": start, "end": start if end is None else {"line": end, "character": 0}}
        params = {"textDocument": {"uri": self.uri(name)}, "range": place}
        return self.request(
            "textDocument/codeAction", params | {"context": {"diagnostics": diagnostics}}
        )

    def act(self, name, title, line=0, **more):
        """Choose the first code action whose title starts so."""
        action = next(a for a in self.actions(name, line, **more) if a["title"].startswith(title))
        assert "edit" not in action
        command = action["command"]
        return self.command(command["command"].removeprefix("ponder."), *command["arguments"])

    @property
    def shown(self):
        return "\n".join(params["message"] for params in self.received("window/showMessage"))

    # What the server asks

    def handle(self, message):
        method, params = message["method"], message.get("params")
        if "id" in message:
            try:
                reply = {"result": self.handlers.get(method, lambda params: None)(params)}
            except RpcError as error:
                reply = {"error": {"code": -32601, "message": str(error)}}
            if reply.get("result") is not NO_REPLY:
                self.send({"id": message["id"], **reply})
            # As in Neovim and VS Code, the change is reported after the reply.
            self.report_edits()
        elif method == "ponder/event":
            self.events.append(params)
            if params["type"] == "proposal":
                self.files, self.check = params["files"], params["check"]
        elif method == "ponder/state":
            self.state = params
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params["diagnostics"]

    def report_edits(self):
        while self._after_reply:
            self.report(*self._after_reply.pop(0))

    def apply_edit(self, params):
        for change in params["edit"]["documentChanges"]:
            if "kind" in change:
                self._operate(change)
                continue
            uri, version = change["textDocument"]["uri"], change["textDocument"].get("version")
            if uri not in self.buffers:
                self.open(self.path(uri), attach=self.attaches)
            if version not in (None, self.buffers[uri].version):
                return {"applied": False}
            self._after_reply.append((uri, self.buffers[uri].apply(change["edits"])))
        return {"applied": True}

    def _operate(self, change):
        """As careless as real editors are: it truncates, and it drops unsaved text."""
        path = self.path(change.get("uri") or change["oldUri"])
        if change["kind"] == "create":
            path.parent.mkdir(parents=True, exist_ok=True)
            if not (path.exists() and change.get("options", {}).get("ignoreIfExists")):
                path.write_bytes(b"")
            return
        was_open = self.uri(path) in self.buffers
        self.close_file(path)
        if change["kind"] == "delete":
            path.unlink()
        else:
            path.replace(self.path(change["newUri"]))
            if was_open:
                self.open(self.path(change["newUri"]), attach=self.attaches)

    def _show(self, params):
        if params["uri"] not in self.buffers and self.attaches:
            self.open(self.path(params["uri"]))
        return {"success": True}

    def _choose(self, params):
        title = self.choose(params)
        return {"title": title} if isinstance(title, str) else title


class Run:
    """One run's events."""

    def __init__(self, events):
        self.events = events
        self.finished = self.of("finished")[0]
        self.status, self.message = self.finished["status"], self.finished["message"]
        self.observations = [event["text"] for event in self.of("observation")]
        self.oks = [event["ok"] for event in self.of("observation")]
        self.answer = next((event["text"] for event in reversed(self.of("answer"))), None)

    def of(self, type):
        return [event for event in self.events if event["type"] == type]
