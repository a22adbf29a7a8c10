"""Drives a real Helix in a tmux server of its own."""

import subprocess

from tests.editors.neovim import until


class Helix:
    def __init__(self, folder, environment, socket, file):
        self._folder, self._environment, self._socket = folder, environment, socket
        self._tmux("-f", "/dev/null", "new-session", "-d", "-x", "160", "-y", "40", "hx", file)

    def close(self):
        self._tmux("kill-server")

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def type(self, text):
        self.press("-l", text)

    def run(self, command):
        self.type(f":{command}")
        self.press("Enter")

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def until(self, condition):
        return until(condition, self.screen)

    def until_shown(self, text):
        self.until(lambda: text in self.screen())

    def until_ready(self):
        """Helix shows no sign that a server has started, but refuses its commands until then."""

        def answered():
            if "Nothing is pending" in (screen := self.screen()):
                return True
            if "Loaded 1 file" in screen or "not supported" in screen:
                self.run("lsp-workspace-command ponder.acceptAll")
            return False

        self.until(answered)

    def act(self, title, below=0):
        """Open the code actions, and take `title`, which is `below` rows under the first."""
        self.type(" a")
        self.until_shown(title)
        self.press(*["Down"] * below, "Enter")

    def _tmux(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-S", self._socket, *arguments],
            cwd=self._folder,
            env=self._environment,
            check=True,
            capture_output=True,
            encoding="utf-8",
        ).stdout
