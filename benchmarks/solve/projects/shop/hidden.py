import pytest
from cart import Cart
from pricing import add_tax, apply_discount, coupon_percent, fmt, shipping
from stock import OutOfStockError, Warehouse


def test_pricing():
    assert [apply_discount(2000, p) for p in (0, 25, 100)] == [2000, 1500, 0]
    assert [coupon_percent(c) for c in ("staff", "Spring", "WELCOME", "x")] == [30, 15, 10, 0]
    assert add_tax(1000) == 1080
    assert [shipping(c) for c in (0, 7499, 7500, 9000)] == [495, 495, 0, 0]
    assert fmt(1205) == "$12.05"


def test_cart():
    cart = Cart()
    cart.add("pen", 200, 2)
    cart.add("pen", 200, 3)
    cart.add("ink", 900)
    cart.remove("ink")
    cart.coupon = "welcome"
    assert cart.subtotal() == 1000
    assert cart.receipt() == "5 x pen $10.00\nTotal $14.67"
    with pytest.raises(ValueError):
        cart.add("pen", 200, 0)


def test_warehouse():
    cart, warehouse = Cart(), Warehouse()
    cart.add("pen", 200, 4)
    warehouse.receive("pen", 6)
    warehouse.ship(cart)
    with pytest.raises(OutOfStockError):
        warehouse.ship(cart)
    assert warehouse.running_low() == ["pen"]
    assert warehouse.valuation({"pen": 200}) == "$4.00"
