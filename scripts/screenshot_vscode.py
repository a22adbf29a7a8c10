"""Makes docs/images/vscode-*.png: one task with tests, in real VS Code, with a scripted model.

python -m scripts.screenshot_vscode
"""

import os
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.editors.vscode import SERVER, Window, isolate_script, vscode
from tests.harness.model import ScriptedModel, call, finish, read, replace, write

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
CART = '''\
"""A shopping cart."""

from dataclasses import dataclass, field

from shop.prices import with_tax


@dataclass
class Cart:
    items: list[tuple[float, int]] = field(default_factory=list)
    discount: int = 0

    def add(self, price, quantity=1):
        self.items.append((price, quantity))

    def subtotal(self):
        return sum(p for p, n in self.items)

    def total(self):
        net = self.subtotal() - self.discount
        return with_tax(net)
'''
FILES = {
    "shop/__init__.py": "",
    "shop/cart.py": CART,
    "shop/prices.py": "TAX = 0.2\n\n\ndef with_tax(net):\n    return round(net * (1 + TAX), 2)\n",
    "test_cart.py": (
        "from shop.cart import Cart\n\n\ndef test_total():\n"
        "    assert Cart([(10.0, 3)], discount=10).total() == 32.4\n"
    ),
}
PERCENT = "def percent_off(amount, percent):\n    return amount * (100 - percent) / 100\n\n\n"
TEST = (
    "from shop.prices import percent_off\n\n\n"
    "def test_percent_off():\n    assert percent_off(50, 10) == 45\n"
)
ANSWER = """\
There were two faults:

- `shop/cart.py:17` ignored the quantity.
- `shop/cart.py:20` took the discount as an amount, not a percentage.

Both tests pass with these changes."""
SCRIPT = [
    ["I'll see how it fails.", call("run_terminal_command", command="pytest -q --tb=line")],
    ["It gets 0.0, so the sum is off too.", read("shop/prices.py")],
    [
        replace("shop/cart.py", "sum(p for", "sum(p * n for"),
        replace("shop/cart.py", "import with_tax", "import percent_off, with_tax"),
        replace(
            "shop/cart.py",
            "self.subtotal() - self.discount",
            "percent_off(self.subtotal(), self.discount)",
        ),
        replace("shop/prices.py", "def with_tax", PERCENT + "def with_tax"),
        write("test_prices.py", TEST),
        call("run_terminal_command", command="pytest -x"),
    ],
    finish(ANSWER),
]


def widen_the_panel(window: Window, width: int) -> None:
    side = window.page.locator(".part.sidebar").bounding_box()
    mouse = window.page.mouse
    mouse.move(side["x"] + side["width"], 300)
    mouse.down()
    mouse.move(side["x"] + width, 300, steps=4)
    mouse.up()


def shoot(window: Window, name: str) -> None:
    window.page.mouse.move(900, 700)
    window.page.wait_for_timeout(1500)  # Lenses fade in, and scroll bars out.
    window.page.screenshot(path=IMAGES / f"vscode-{name}.png")


def play(window: Window, model: ScriptedModel, theme: str) -> None:
    model.script(*SCRIPT)
    expect(window.status).to_contain_text("scripted")
    window.open("shop/cart.py", line=17)
    window.ask("test_total fails. Find out why, and fix it.")
    window.button("Allow once").wait_for()
    widen_the_panel(window, 400)
    window.button("Allow once").click()
    expect(window.panel.locator(".card pre")).not_to_contain_text("--tb")
    if theme == "light":
        window.panel.locator(".step .verb").first.click()
        window.command("Ponder: Review Changes")
        expect(window.tab).to_contain_text("proposed")
        shoot(window, theme)
        return
    window.button("Allow once").click()
    window.expect_answer("Both tests pass")
    expect(window.changes).to_contain_text("Check passed")
    shoot(window, theme)


def main() -> None:
    isolate_script()
    for theme in ("dark", "light"):
        with tempfile.TemporaryDirectory() as scratch, ScriptedModel() as model:
            folder = Path(scratch, "shop")
            folder.mkdir()
            settings = {
                "workbench.colorTheme": f"Default {theme.title()} Modern",
                "ponder.serverPath": str(SERVER),
                "ponder.check": "pytest -q",
            }
            environment = model.environment | {"PATH": str(pytest_alone(Path(scratch)))}
            options = {"settings": settings, "environment": environment, "size": (1280, 800)}
            with vscode(Path(scratch, "home"), folder, **options, scale=1.5) as window:
                window.write(FILES)
                play(window, model, theme)


def pytest_alone(scratch: Path) -> Path:
    """A folder for PATH. The server keeps its own environment from the agent's commands."""
    program = scratch / "bin" / "pytest"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pytest -p no:asyncio "$@"\n')
    os.chmod(program, 0o755)
    return program.parent


if __name__ == "__main__":
    main()
