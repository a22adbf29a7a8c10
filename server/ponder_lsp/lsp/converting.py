"""Between JSON and lsprotocol's types, without a pause when a kind of message first comes."""

import asyncio

from lsprotocol import converters, types
from pygls.protocol import JsonRPCNotification
lazy from cattrs import Converter

INCOMING = (
    types.ExecuteCommandRequest,
    types.DidChangeTextDocumentNotification,
    types.CodeActionRequest,
    types.WorkDoneProgressCreateResponse,
)


def make_converter() -> Converter:
    # Unlike pygls's own, the plain converter leaves the results of our requests as dicts.
    converter = converters.get_converter()
    # Our notifications are plain JSON already, and a proposal is too large to walk for nothing.
    converter.register_unstructure_hook(
        JsonRPCNotification,
        lambda sent: {"jsonrpc": sent.jsonrpc, "method": sent.method, "params": sent.params},
    )
    return converter


async def prepare(converter: Converter) -> None:
    """cattrs compiles a function for each type on first use, which takes milliseconds."""
    for kind in INCOMING:
        await asyncio.sleep(0.005)
        converter.get_structure_hook(kind)
