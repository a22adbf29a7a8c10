"""Arithmetic, without `eval`."""

import ast
import math
import operator
from typing import Any

lazy from simpleeval import DEFAULT_OPERATORS, InvalidExpression, SimpleEval

from ponder_lsp.errors import PonderError
from ponder_lsp.tools.context import Context
from ponder_lsp.tools.tool import Effect, tool

LONGEST_EXPRESSION = 2000
MOST_DIGITS = 4000
NODES = (ast.Expression, ast.Constant, ast.Name, ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare)
NODES_WITHIN = (ast.operator, ast.unaryop, ast.cmpop, ast.expr_context)


@tool(Effect.READ, aliases=("calculate", "calc"))
async def calculator(context: Context, expression: str) -> str:
    """Do arithmetic."""
    return calculate(expression)


def calculate(expression: str) -> str:
    if len(expression) > LONGEST_EXPRESSION:
        raise PonderError(f"The expression is over {LONGEST_EXPRESSION} characters. Split it.")
    functions = {"sqrt": math.sqrt, "abs": abs, "round": _round, "min": min, "max": max}
    evaluator = SimpleEval(
        operators=DEFAULT_OPERATORS | {ast.Pow: _power},
        functions=functions | {"pow": _power},
        names={"pi": math.pi, "e": math.e},
    )
    source = expression.strip().replace("^", "**")
    try:
        for node in ast.walk(ast.parse(source, mode="eval")):
            is_text = isinstance(node, ast.Constant) and not isinstance(node.value, int | float)
            if is_text or not isinstance(node, NODES + NODES_WITHIN):
                raise ValueError("only numbers are allowed")
        return str(evaluator.eval(source))
    except (InvalidExpression, ArithmeticError, SyntaxError, TypeError, ValueError) as error:
        raise PonderError(
            f"Cannot calculate that: {str(error).rstrip('.')}. "
            "Use numbers, + - * / // % **, sqrt, abs, round, min, max and pow."
        ) from None
    except RecursionError, MemoryError:
        raise PonderError("The expression is nested too deeply. Split it.") from None


def _power(base: float, exponent: float) -> Any:
    if base and exponent * math.log10(abs(base)) > MOST_DIGITS:
        raise OverflowError("the result is too large")
    return operator.pow(base, exponent)


def _round(number: float, digits: int | None = None) -> float:
    return round(number, digits and max(digits, -MOST_DIGITS))
