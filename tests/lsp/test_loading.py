import subprocess
import sys

SCRIPT = """
import attrs
from ponder_lsp.lsp.loading import load_protocol_types
define = attrs.define
load_protocol_types()
from lsprotocol.types import Command, Position
print(attrs.define is define, hasattr(Command, "__slots__"))
print(Command("a", "b") == Command("a", "b") != Command("a", "c"))
try:
    Position(-1, 0)
except ValueError:
    print("refused")
"""


def test_lean_protocol_types_still_compare_and_validate_and_attrs_is_restored():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert printed.split() == ["True", "False", "True", "refused"]
