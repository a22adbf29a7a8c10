"""Prices are whole cents."""

TAX_PERCENT = 8
FREE_SHIPPING_FROM = 7500
SHIPPING_FEE = 495
COUPONS = {"WELCOME": 10, "SPRING": 15, "STAFF": 30}


def apply_discount(cents, percent):
    """Take a percentage off a price."""
    return cents - cents * percent // 100


def coupon_percent(code):
    """The discount of a coupon in any letter case, or 0 if it is unknown."""
    return COUPONS.get(code.upper(), 0)


def add_tax(cents):
    return cents + cents * TAX_PERCENT // 100


def shipping(cents):
    """Orders of FREE_SHIPPING_FROM or more ship free."""
    if cents >= FREE_SHIPPING_FROM:
        return 0
    return SHIPPING_FEE


def fmt(cents):
    return f"${cents // 100}.{cents % 100:02d}"
