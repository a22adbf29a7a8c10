"""A customer's shopping cart."""

from pricing import add_tax, apply_discount, coupon_percent, fmt, shipping


class Cart:
    def __init__(self):
        self.prices = {}
        self.quantities = {}
        self.coupon = ""

    def add(self, name, price, quantity=1):
        """Put items in the cart, on top of those already there."""
        if quantity < 1:
            raise ValueError("quantity must be positive")
        self.prices[name] = price
        self.quantities[name] = self.quantities.get(name, 0) + quantity

    def remove(self, name):
        del self.prices[name]
        del self.quantities[name]

    def subtotal(self):
        return sum(self.prices[name] * count for name, count in self.quantities.items())

    def total(self):
        """What the customer pays: discount first, then tax, then shipping."""
        goods = apply_discount(self.subtotal(), coupon_percent(self.coupon))
        return add_tax(goods) + shipping(goods)

    def receipt(self):
        lines = []
        for name, count in sorted(self.quantities.items()):
            lines.append(f"{count} x {name} {fmt(self.prices[name] * count)}")
        lines.append(f"Total {fmt(self.total())}")
        return "\n".join(lines)
