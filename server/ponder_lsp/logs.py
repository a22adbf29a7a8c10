"""The log goes to standard error, with no secret in it at any level."""

import logging
from collections.abc import Callable

log = logging.getLogger("ponder_lsp")


class _Hiding(logging.Formatter):
    def __init__(self, hide: Callable[[str], str]) -> None:
        super().__init__("%(levelname)s %(name)s: %(message)s")
        self._hide = hide

    def format(self, record: logging.LogRecord) -> str:
        return self._hide(super().format(record))


def configure(level: str, hide: Callable[[str], str]) -> None:
    """Libraries stay at warnings: below that they log whole requests."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Hiding(hide))
    handler.addFilter(lambda record: record.name == log.name or record.levelno >= logging.WARNING)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("dotenv").setLevel(logging.ERROR)
    log.setLevel(level.upper())
