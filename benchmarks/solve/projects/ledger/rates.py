"""Exchange and interest rates."""

PER_EURO = {"EUR": 1.0, "USD": 1.25, "GBP": 0.8}


def rate(currency):
    return PER_EURO[currency]


def convert(amount, source, target):
    euros = amount / rate(source)
    return round(euros * rate(target))


def monthly_interest(amount, yearly_percent):
    """One month's interest. Debts earn none."""
    if amount <= 0:
        return 0
    return round(amount * yearly_percent / 100 / 12)
