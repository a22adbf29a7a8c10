"""Runs a command once for each of its writing system calls, with a fault injected at that call.

`python -m tests.harness.fault_injection SPEC` prints one JSON report a run. It forks after the
imports, so a run costs little. For `disk_full`, start it in a new mount namespace.
"""

import contextlib
import io
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from ponder_lsp.cli.commands import command_line
from tests.harness.machine import make_files

WRITING_CALLS = {"write", "truncate", "fsync", "replace", "rename", "unlink", "mkdir", "rmdir"}
WRITING_CALLS |= {"chmod", "chown"}
APPLY = ["ask", "--apply", "--json", "Do it."]


class Injector(io.StringIO):
    """Standard output. It starts to count calls when the run has finished and the apply begins."""

    def __init__(self, fault, call_index, volume, flag_descriptor):
        super().__init__()
        self.fault, self.remaining, self.volume = fault, call_index, volume
        self.flag_descriptor = flag_descriptor

    def write(self, text):
        if '"type": "finished"' in text:
            sys.setprofile(self.count_call)
        return super().write(text)

    def count_call(self, frame, event, function):
        if event != "c_call" or function.__name__ not in WRITING_CALLS:
            return
        if function.__self__ is not sys.modules["posix"] and not isinstance(
            function.__self__, io.RawIOBase | io.BufferedIOBase
        ):
            return
        self.remaining -= 1
        if self.remaining == -1:
            os.write(self.flag_descriptor, b"!")
        if self.remaining < 0 and self.fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        elif self.remaining < 0:
            fill_volume(self.volume)


def fill_volume(volume):
    with contextlib.suppress(OSError), open(volume / "filler", "ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def run_command(arguments, fault=None, call_index=0, volume=None):
    """Returns the exit code, and whether the command got as far as the fault."""
    reader, writer = os.pipe()
    if not (process_id := os.fork()):
        code = 70
        try:
            sys.stdout = Injector(fault, call_index, volume, writer) if fault else io.StringIO()
            sys.stderr = io.StringIO()
            if fault and arguments == ["undo"]:
                sys.setprofile(sys.stdout.count_call)
            command_line(arguments)
        except SystemExit as exit:
            code = exit.code
        except BaseException as error:
            sys.setprofile(None)
            print(repr(error), file=sys.__stderr__, flush=True)
        finally:
            os._exit(code or 0)
    os.close(writer)
    _, status = os.waitpid(process_id, 0)
    with open(reader, "rb") as flag:
        return os.waitstatus_to_exitcode(status), bool(flag.read())


def read_tree(root):
    """Each file's mode and bytes. A directory is None."""
    return {
        path.relative_to(root).as_posix(): (
            None if path.is_dir() else [path.stat().st_mode, path.read_bytes().decode("latin-1")]
        )
        for path in root.rglob("*")
    }


def reset_project(volume, spec):
    project = volume / "project"
    for directory in (project, volume / "state"):
        shutil.rmtree(directory, ignore_errors=True)
    make_files(project, {name: text.encode("latin-1") for name, text in spec["files"].items()})
    for name, target in spec["hard_links"].items():
        os.link(project / target, project / name)
    os.chdir(project)
    return project


def main():
    spec = json.loads(Path(sys.argv[1]).read_text())
    volume, fault = Path(spec["volume"]), spec["fault"]
    if fault == "disk_full":
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", volume], check=True)
    os.environ["XDG_STATE_HOME"] = str(volume / "state")
    reset_project(volume, spec)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
        command_line(APPLY)  # Loads the lazy imports.
    for call_index in itertools.count():
        project = reset_project(volume, spec)
        report = {"start": read_tree(project)}
        if spec["command"] == "undo":
            run_command(APPLY)
        arguments = ["undo"] if spec["command"] == "undo" else APPLY
        report["exit_code"], report["is_injected"] = run_command(
            arguments, fault, call_index, volume
        )
        report["after_fault"] = read_tree(project)
        (volume / "filler").unlink(missing_ok=True)
        report["undo_exit_code"], _ = run_command(["undo"])
        report["after_undo"] = read_tree(project)
        print(json.dumps(report), flush=True)
        if not report["is_injected"]:
            return


if __name__ == "__main__":
    main()
