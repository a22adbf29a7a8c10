"""Runs one program, and ends all that it started: at its exit, on SIGTERM, or if the server dies.

A script, run as `python -I -S keeper.py SERVER_PID PSUTIL_FOLDER [--report-exit] PROGRAM...`. It
is a process of its own because a server that is killed can clean up nothing. It starts before every
command, so it imports as little as it can.
"""

import ctypes
import os
import sys
import time
lazy import contextlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` imports `enum`, which is a quarter of this start.

MARK = "_PONDER_KEEPER"
REPORT_EXIT_FLAG = "--report-exit"
"""Prints the program's exit status to stderr, for a caller that has no access to the exit code."""
SHELL_FLAG = "--keeper-shell-command"
"""In `cmd.exe SHELL_FLAG COMMAND`, marks a command line that must reach cmd.exe unquoted."""
GRACE = 0.5
"""Seconds between the request to end and the kill. A cancel must take under a second."""

if sys.platform == "win32":

    def keep(server: int, program: list[str], report_exit: bool = False) -> int:
        """Children inherit a job object, which kills them when this process ends."""
        import _winapi
        import subprocess

        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        extended_limits, kill_on_close, this_process = 9, 0x2000, ctypes.c_void_p(-1)
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = kill_on_close
        if not (
            kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
            and kernel.AssignProcessToJobObject(job, this_process)
        ):
            raise ctypes.WinError(ctypes.get_last_error())
        # cmd.exe does not read the quoting that a list of arguments would get.
        for_cmd = program[1:2] == [SHELL_FLAG]
        child = subprocess.Popen(
            program[2] if for_cmd else program,
            shell=for_cmd,
            stdin=sys.stdin,
            stdout=sys.stdout,
            stderr=sys.stderr,
        )
        watched = [_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, p) for p in (child.pid, server)]
        _winapi.WaitForMultipleObjects(watched, False, _winapi.INFINITE)
        if child.poll() is None:
            return 1
        if report_exit:
            _print_exit_status(program[0], child.returncode)
        return child.returncode

else:

    def keep(server: int, program: list[str], report_exit: bool = False) -> int:
        # On Linux, orphans become our children, however they detach themselves.
        set_child_subreaper = 36
        adopts = sys.platform == "linux" and not ctypes.CDLL(None).prctl(
            set_child_subreaper, 1, 0, 0, 0
        )
        wakers = {signal.SIGCHLD, signal.SIGALRM}
        enders = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
        signal.signal(signal.SIGCHLD, lambda *_: None)  # macOS drops a signal with no handler.
        signal.pthread_sigmask(signal.SIG_SETMASK, wakers | enders)
        child = os.posix_spawnp(
            program[0],
            program,
            {**os.environ, MARK: str(os.getpid())},
            setpgroup=0,
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ, *enders),
        )
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        exits: dict[int, int] = {}
        while (
            child not in exits
            and os.getppid() == server
            and signal.sigwait(wakers | enders) in wakers
        ):
            _reap(exits)
        try:
            if report_exit and child in exits:
                _print_exit_status(program[0], exits[child])
        finally:
            _end_descendants(child, adopts, exits)
        code = exits.get(child, -signal.SIGKILL)
        return code if code >= 0 else 128 - code

    def _end_descendants(child: int, adopts: bool, exits: dict[int, int]) -> None:
        try:
            if not (adopts and child in exits and _all_end_soon(exits)):
                _end_the_rest(adopts, exits)
        except Exception as error:
            print(f"Could not list the processes to terminate: {error!r}", file=sys.stderr)
            with contextlib.suppress(OSError):
                os.killpg(child, signal.SIGKILL)

    def _reap(exits: dict[int, int]) -> bool:
        """Record the children that have ended. True when none is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                exits[ended[0]] = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return True
        return False

    def _all_end_soon(exits: dict[int, int]) -> bool:
        """Spares the usual command the search for survivors."""
        for _ in range(100):
            if _reap(exits):
                return True
            time.sleep(0.0005)
        return False

    def _end_the_rest(adopts: bool, exits: dict[int, int]) -> None:
        import psutil

        me = os.getpid()

        def is_ours(process: psutil.Process) -> bool:
            with contextlib.suppress(psutil.Error, OSError):
                alive = process.pid != me and process.status() != psutil.STATUS_ZOMBIE
                return alive and (
                    os.getsid(process.pid) == me or process.environ().get(MARK) == str(me)
                )
            return False

        start = time.monotonic()
        asked: set[psutil.Process] = set()
        while (waited := time.monotonic() - start) < 8 * GRACE:
            childless = _reap(exits)
            # Parents come first, or a shell would go on to its next command.
            left = psutil.Process().children(recursive=True)
            if not adopts:
                left += [p for p in psutil.process_iter() if p not in left and is_ours(p)]
            if childless and not left:
                return
            for process in left:
                with contextlib.suppress(psutil.Error, OSError):
                    if waited > GRACE:
                        # By group, which also catches what forks faster than it can be listed.
                        if (group := os.getpgid(process.pid)) != os.getpgrp():
                            os.killpg(group, signal.SIGKILL)
                        process.kill()
                    elif process not in asked and process.name() != "bwrap":
                        # Ending bubblewrap would kill its command with no time to clean up.
                        process.terminate()
            asked.update(left)
            time.sleep(0.01)


def _print_exit_status(name: str, exit_code: int) -> None:
    status = f"exited with code {exit_code}"
    if exit_code < 0:
        status = f"was terminated by signal {-exit_code} ({signal.strsignal(-exit_code)})"
    print(f"{name} {status}.", file=sys.stderr, flush=True)


def main() -> None:
    sys.path.append(sys.argv[2])
    report_exit = sys.argv[3] == REPORT_EXIT_FLAG
    program = sys.argv[4 if report_exit else 3 :]
    try:
        os._exit(keep(int(sys.argv[1]), program, report_exit))
    except OSError as error:
        print(f"Could not start {program[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main()
