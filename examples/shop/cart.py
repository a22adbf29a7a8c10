"""Prices for a small shop. One of these functions has a bug."""


def subtotal(items):
    """The cost of a list of (price, quantity) pairs."""
    return sum(price * quantity for price, quantity in items)


def total(items, shipping):
    """What the customer pays: the subtotal plus the shipping."""
    return subtotal(items) - shipping
