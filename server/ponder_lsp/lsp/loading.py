"""Imports lsprotocol's hundreds of classes without the parts that the server never uses.

attrs compiles each class as it loads, which is most of the wait for the answer to `initialize`.
With slots it would build each of them twice.
"""

import importlib
from functools import partial

import attrs


def load_protocol_types() -> None:
    """Call it before any thread starts. Constructors still validate, and equality holds."""
    define = attrs.define
    vars(attrs)["define"] = partial(
        define, slots=False, repr=False, match_args=False, on_setattr=attrs.setters.NO_OP
    )
    try:
        importlib.import_module("lsprotocol.types")
    finally:
        attrs.define = define
