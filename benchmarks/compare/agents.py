"""How each agent is pointed at the scripted model and started, and the calls that it expects."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.editor import pointed_at
from benchmarks.model import SUMMARY, Json, Reply, call

WINDOW = 200_000
DONE = "Done. The task is complete."
SED = "sed -i 's/a - b/a + b/' calc.py"


@dataclass
class Agent:
    program: Path
    home: Path
    root: Path
    environment: dict[str, str]

    def configure(self, url: str) -> None:
        raise NotImplementedError

    def command(self, prompt: str) -> list[str]:
        raise NotImplementedError

    def read(self, path: str) -> Reply:
        raise NotImplementedError

    def fix(self) -> list[Reply]:
        raise NotImplementedError

    def end(self) -> Reply:
        return Reply(DONE)

    def read_all(self, prompt: str, paths: list[str]) -> tuple[list[str], str, list[Reply]]:
        """The command, its standard input, and the script."""
        return self.command(prompt), "", [*map(self.read, paths), self.end()]

    def aside(self, request: Json) -> Reply | None:
        """A summary of 1.7 kB where one is asked for, and two words for a title or commit."""
        if request.get("tools"):
            return None
        opening = str(request.get("messages", [""])[0])
        return Reply("Some work" if re.search("title gen|commit message", opening) else SUMMARY)

    def write(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)


class Ponder(Agent):
    def configure(self, url: str) -> None:
        self.environment |= pointed_at(url) | {"PONDER_CONTEXT_TOKENS": str(WINDOW)}

    def command(self, prompt: str) -> list[str]:
        return [str(self.program), "ask", "--apply", prompt]

    def read(self, path: str) -> Reply:
        return call("read_file", file_path=path)

    def fix(self) -> list[Reply]:
        edit = call("replace_in_file", file_path="calc.py", old_string="a - b", new_string="a + b")
        return [Reply(calls=edit.calls + call("finish", answer=DONE).calls)]

    def read_all(self, prompt: str, paths: list[str]) -> tuple[list[str], str, list[Reply]]:
        # 100 reads and an answer are one step more than the default limit.
        self.environment["PONDER_MAX_STEPS"] = str(max(100, len(paths) + 1))
        return super().read_all(prompt, paths)


class Mini(Agent):
    def configure(self, url: str) -> None:
        self.environment |= litellm(url)
        self.environment |= {"MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"}

    def command(self, prompt: str) -> list[str]:
        return [str(self.program), "-m", "openai/mock", "-y", "--exit-immediately", "-t", prompt]

    def read(self, path: str) -> Reply:
        return call("bash", command=f"cat {path}")

    def fix(self) -> list[Reply]:
        return [call("bash", command=SED), self.end()]

    def end(self) -> Reply:
        return call("bash", command="echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")


class Codex(Agent):
    def configure(self, url: str) -> None:
        self.environment["MOCK_KEY"] = "x"
        settings = f"""
            model = "mock"
            model_provider = "mock"
            model_context_window = {WINDOW}
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            [model_providers.mock]
            name = "mock"
            base_url = "{url}"
            env_key = "MOCK_KEY"
            wire_api = "responses"
        """
        self.write(".codex/config.toml", settings)

    def command(self, prompt: str) -> list[str]:
        return [str(self.program), "exec", "-s", "workspace-write", prompt]

    def read(self, path: str) -> Reply:
        return call("exec_command", cmd=f"cat {path}")

    def fix(self) -> list[Reply]:
        return [call("exec_command", cmd=SED), self.end()]


class Cline(Agent):
    def configure(self, url: str) -> None:
        self.environment |= {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_TELEMETRY_DISABLED": "1"}
        quiet = {"telemetryOptOut": True, "autoUpdateEnabled": False}
        self.write(".cline/data/settings/global-settings.json", json.dumps(quiet))
        providers = self.home / ".cline/data/settings/providers.json"
        if not providers.exists():
            sign_in = [self.program, "auth", "-p", "openai-compatible", "-k", "x", "-m", "mock"]
            subprocess.run([*sign_in, "-b", url], env=self.environment, check=True)
            stored = json.loads(providers.read_text())
            stored["providers"]["openai-compatible"]["settings"]["contextWindow"] = WINDOW
            providers.write_text(json.dumps(stored))

    def command(self, prompt: str) -> list[str]:
        return [str(self.program), "-P", "openai-compatible", "-m", "mock", prompt]

    def read(self, path: str) -> Reply:
        return call("read_files", files=[{"path": str(self.root / path)}])

    def fix(self) -> list[Reply]:
        path = str(self.root / "calc.py")
        return [call("editor", path=path, old_text="a - b", new_text="a + b"), self.end()]

    def end(self) -> Reply:
        return call("submit_and_exit", summary=DONE, verified=True)


class Opencode(Agent):
    def configure(self, url: str) -> None:
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "SHARE"):
            self.environment[f"OPENCODE_DISABLE_{feature}"] = "1"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": url, "apiKey": "x"},
            "models": {"mock": {"limit": {"context": WINDOW, "output": 8192}}},
        }
        settings = {"model": "mock/mock", "autoupdate": False, "provider": {"mock": provider}}
        self.write(".config/opencode/opencode.json", json.dumps(settings | {"share": "disabled"}))

    def command(self, prompt: str) -> list[str]:
        return [str(self.program), "run", prompt]

    def read(self, path: str) -> Reply:
        return call("read", filePath=path)

    def fix(self) -> list[Reply]:
        return [call("edit", filePath="calc.py", oldString="a - b", newString="a + b"), self.end()]


class Aider(Agent):
    def configure(self, url: str) -> None:
        self.environment |= litellm(url)
        limits = {"max_input_tokens": WINDOW, "max_output_tokens": 8192, "max_tokens": 8192}
        costs = {"input_cost_per_token": 0, "output_cost_per_token": 0}
        kind = {"litellm_provider": "openai", "mode": "chat"}
        self.write("meta.json", json.dumps({"openai/mock": limits | costs | kind}))

    def interactive(self) -> list[str]:
        model = ["--model", "openai/mock", "--model-metadata-file", str(self.home / "meta.json")]
        off = "analytics check-update show-release-notes show-model-warnings gitignore pretty"
        flags = [f"--no-{name}" for name in (*off.split(), "fancy-input")]
        return [str(self.program), *model, "--edit-format", "diff", "--yes-always", *flags]

    def command(self, prompt: str) -> list[str]:
        return [*self.interactive(), "-m", prompt]

    def fix(self) -> list[Reply]:
        block = "<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE"
        return [Reply(f"calc.py\n```python\n{block}\n```\n")]

    def read_all(self, prompt: str, paths: list[str]) -> tuple[list[str], str, list[Reply]]:
        """Aider has no tool loop, so the user adds each file."""
        typed = "hello\n" + "".join(f"/add {path}\nread it\n" for path in paths) + "/exit\n"
        return self.interactive(), typed, [Reply("Read.")] * (len(paths) + 1)

    def aside(self, request: Json) -> Reply | None:
        is_task = "SEARCH/REPLACE" in request["messages"][0]["content"]
        return None if is_task else super().aside(request)


def litellm(url: str) -> dict[str, str]:
    return {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_API_KEY": "x", "OPENAI_API_BASE": url}


AGENTS: dict[str, tuple[str, type[Agent]]] = {
    "ponder": ("ponder-lsp", Ponder),
    "mini": ("mini-swe-agent", Mini),
    "codex": ("Codex", Codex),
    "cline": ("Cline", Cline),
    "opencode": ("opencode", Opencode),
    "aider": ("Aider", Aider),
}
