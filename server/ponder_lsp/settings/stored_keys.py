"""The reversible marker that stands for a provider key in a stored hunk.

It includes a fingerprint, so it is only ever replaced by the value that it was written for.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping

from ponder_lsp.errors import PonderError

STORED_MARKER = re.compile(r"\[hidden ([^\]#]{1,200}) #[0-9a-f]{8}\]")


def get_stored_markers(keys: Mapping[str, str]) -> dict[str, str]:
    """Maps each marker to its key, the longest key first."""
    return {
        f"[hidden {name} #{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}]": key
        for name, key in sorted(keys.items(), key=lambda item: -len(item[1]))
    }


def require_no_stored_marker(file_name: str, lines: Iterable[str]) -> None:
    if match := STORED_MARKER.search("".join(lines)):
        raise PonderError(
            f"The change to {file_name} contains the value that {match[1]} had when it was stored, "
            f"so it was not written. Set {match[1]} to that value, and start ponder-lsp again."
        )
