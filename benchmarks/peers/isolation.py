"""A Linux network namespace that holds loopback alone, and an environment made from nothing."""

import os
import socket
from collections.abc import Sequence
from pathlib import Path

NAMESPACES = ("--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child")


def isolated(command: Sequence[str | Path]) -> list[str]:
    """The command as process 1 of new namespaces: all that it starts ends with it.

    A model that it should reach must listen inside, or on a Unix socket.
    """
    loopback = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"'
    return ["unshare", *NAMESPACES, "sh", "-c", loopback, "sh", *map(str, command)]


def require_isolation() -> None:
    """Stop unless loopback is this process's only way out."""
    tunnels = ("tunl", "sit", "gre", "erspan", "ip_vti", "ip6")  # The kernel's own, and down.
    others = [name for _, name in socket.if_nameindex() if not name.startswith(("lo", *tunnels))]
    if others:
        raise SystemExit(f"{others[0]} is reachable. Start this program through isolated().")


def scratch_environment(home: Path) -> dict[str, str]:
    """Variables that carry none of the user's keys or settings."""
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "SHELL": "/bin/bash",
        "DO_NOT_TRACK": "1",
    }
