"""The supervisor script, run directly."""

import ctypes
import runpy
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from ponder_lsp.workspace.shadow import environment
from ponder_lsp.workspace.shadow.process import keeper


def test_keeper_cleanup_fails_reports_cause_and_kills_process_group(tmp_path):
    (tmp_path / "psutil.py").write_text("raise ImportError('broken installation')")
    command = [*keeper()[:-1], tmp_path, "sh", "-c", "sleep 20 && echo survived & exit 5"]

    result = subprocess.run(command, capture_output=True, text=True, start_new_session=True)

    assert (result.returncode, result.stdout) == (5, "")
    assert "broken installation" in result.stderr


@pytest.fixture
def start_on_windows(monkeypatch):
    """Runs the Windows branch with its system calls stubbed, and returns the call to `Popen`."""

    def start(program):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            patch.setitem(sys.modules, "_winapi", MagicMock())
            patch.setattr(ctypes, "WinDLL", MagicMock(), raising=False)
            patch.setattr(ctypes, "c_void_p", MagicMock())
            patch.setattr(subprocess, "Popen", popen := MagicMock())
            runpy.run_path(script)["keep"](1, program)
        return popen.call_args.args[0], popen.call_args.kwargs["shell"]

    script = keeper()[3]
    return start


def test_keeper_windows_cmd_with_arguments_keeps_them(start_on_windows):
    program = ["cmd", "/c", "npx", "-y", "PACKAGE"]

    assert start_on_windows(program) == (program, False)


def test_keeper_windows_shell_command_is_passed_unquoted(start_on_windows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(environment, "sys", SimpleNamespace(platform="win32"))
        shell = environment.shell_program([])

    assert start_on_windows([*shell, 'echo "a b"']) == ('echo "a b"', True)
