"""Starts and stops the llama.cpp child process."""

import asyncio
import contextlib
import importlib.metadata
import importlib.util
import json
import os
import secrets
import signal
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import IO

from ponder_lsp.errors import PonderError
from ponder_lsp.models.model import Listener
from ponder_lsp.settings.schema import KEY_VARIABLES

EXTRA = ("xllamacpp", "gguf", "numpy", "huggingface_hub")
LOG_TAIL_BYTES = 2000


@dataclass(frozen=True)
class LlamaServer:
    process: asyncio.subprocess.Process
    address: str
    key: str = field(repr=False)
    exit_cause: asyncio.Task[str]
    """Completes when the child has exited, with the reason."""

    @property
    def base_url(self) -> str:
        return f"{self.address}/v1"

    @property
    def alive(self) -> bool:
        return self.process.returncode is None

    async def stop(self) -> None:
        await _kill(self.process)
        await asyncio.wait([self.exit_cause])


async def start(name: str, window: int | None, listener: Listener, slots: int = 1) -> LlamaServer:
    """Fetch the model if need be, and serve `slots` requests at once. Cancelling ends the child."""
    if not all(map(importlib.util.find_spec, EXTRA)):
        raise PonderError(f"The embedded model needs the [local] extra: run {_install_command()}")
    key = secrets.token_urlsafe(32)
    environment = {
        variable: value
        for variable, value in os.environ.items()
        if variable not in KEY_VARIABLES and not variable.startswith("PONDER_")
    }
    # Spinning threads are several times slower on a busy machine.
    environment |= {"OMP_WAIT_POLICY": "passive", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile())
        try:
            process = await asyncio.create_subprocess_exec(
                # -P keeps the workspace's own modules out of the child's imports.
                *(sys.executable, "-P", "-m", "ponder_lsp.models.local.serve"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
                env=environment,
            )
        except OSError as error:
            raise PonderError(f"The embedded model's process could not start: {error}.") from None
        stack.pop_all()
    address: asyncio.Future[str] = asyncio.get_running_loop().create_future()
    exit_cause = asyncio.create_task(_supervise(name, process, log, listener, address))
    try:
        assert process.stdin
        launch = {"name": name, "key": key, "window": window, "slots": slots}
        process.stdin.write(json.dumps(launch).encode() + b"\n")
        await asyncio.wait([address, exit_cause], return_when=asyncio.FIRST_COMPLETED)
        if not address.done():
            raise PonderError(exit_cause.result())
        return LlamaServer(process, address.result(), key, exit_cause)
    except BaseException:
        await _kill(process)
        await asyncio.wait([exit_cause])
        raise


async def _supervise(
    name: str,
    process: asyncio.subprocess.Process,
    log: IO[bytes],
    listener: Listener,
    address: asyncio.Future[str],
) -> str:
    """Relays the child's reports until it exits, and returns the error message for that exit."""
    assert process.stdout
    with log:
        reader = asyncio.create_task(_read_reports(process.stdout, listener, address.set_result))
        exit_code = await process.wait()
        try:
            # A process that the child forked can keep the pipe open.
            error, is_explained = await asyncio.wait_for(reader, 1)
        except TimeoutError:
            error, is_explained = "", False
        log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
        last_lines = log.read().decode(errors="replace").strip().splitlines()[-3:]
    if is_explained:
        return error
    detail = "; ".join([error or _describe_exit(exit_code), *last_lines])
    return (
        f"{name} {'stopped' if address.done() else 'could not be loaded'} ({detail}). "
        "Check the file and the free memory and disk space, or choose another model."
    )


async def _read_reports(
    reports: asyncio.StreamReader, listener: Listener, on_ready: Callable[[str], None]
) -> tuple[str, bool]:
    """Returns the reported error, if any, and whether its text is meant for the user."""
    previous = b""
    async for line in reports:
        # A `sitecustomize` module can print before the child redirects its output.
        with contextlib.suppress(ValueError):
            match json.loads(line):
                case {"ready": str(address)}:
                    on_ready(address)
                case {"error": str(message), "explained": bool(is_explained)}:
                    return message, is_explained
                case {"notice": text, "percent": percent} if line != previous:
                    listener.notice(text, percent)
        previous = line
    return "", False


def _describe_exit(exit_code: int) -> str:
    if exit_code >= 0:
        return f"exit code {exit_code}"
    names = {member.value: member.name for member in signal.Signals}
    return f"terminated by signal {names.get(-exit_code, -exit_code)}"


async def _kill(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.kill()
    if process.stdin:
        process.stdin.close()
    await process.wait()


def _install_command() -> str:
    """Installs from where this copy came."""
    record = importlib.metadata.distribution("ponder-lsp").read_text("direct_url.json")
    origin = json.loads(record or "{}")
    source = ("git+" if "vcs_info" in origin else "") + origin.get("url", "file:///CHECKOUT")
    return f'`"{sys.executable}" -m pip install "ponder-lsp[local] @ {source}"`.'
