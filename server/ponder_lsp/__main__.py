"""The `ponder-lsp` command. Each edge is imported only when it is wanted."""

import gc
import sys

lazy from ponder_lsp.lsp.loading import load_protocol_types

SELDOM = (50_000, 20, 100)
"""Other imports make many objects and little garbage, so frequent collections only cost time."""


def main() -> None:
    # While a thread searches or copies, the event loop must not wait 5 ms for each turn.
    sys.setswitchinterval(0.001)
    if all(word == "--stdio" or word.startswith("--clientProcessId=") for word in sys.argv[1:]):
        # Building lsprotocol's classes leaves 7 MB of garbage, which young collections free.
        gc.set_threshold(2_000, 1_000)
        load_protocol_types()
        from ponder_lsp.lsp.server import serve

        gc.freeze()
        gc.set_threshold(*SELDOM)
        serve()
    else:
        gc.set_threshold(*SELDOM)
        from ponder_lsp.cli.commands import command_line

        command_line(prog_name="ponder-lsp")


if __name__ == "__main__":
    main()
