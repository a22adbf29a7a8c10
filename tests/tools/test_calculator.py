import pytest

from ponder_lsp.errors import PonderError
from ponder_lsp.tools.calculator import calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("(2 + 3) * 4", "20"),
        (" sqrt(16) + abs(-1)", "5.0"),
        ("round(2 / 3, 2)", "0.67"),
        ("max(1, min(5, 3)) + pow(2, 10)", "1027"),
        ("1 + 2^3", "9"),
    ],
)
def test_it_does_arithmetic(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    "expression",
    [
        "1/0",
        "9**9**9",
        "pow(9, 10**9)",
        "1 << 10**9",
        "'a' * 9",
        "open('x')",
        "(1).real",
        "",
        "-" * 1999 + "1",
        "1+" * 2000,
    ],
    ids=lambda expression: expression[:20],
)
def test_it_refuses_all_else(expression):
    with pytest.raises(PonderError):
        calculate(expression)
