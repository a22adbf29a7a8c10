"""What the warehouse holds."""

from pricing import fmt


class OutOfStockError(Exception):
    pass


class Warehouse:
    def __init__(self):
        self.counts = {}

    def receive(self, name, count):
        self.counts[name] = self.counts.get(name, 0) + count

    def available(self, name):
        return self.counts.get(name, 0)

    def ship(self, cart):
        """Take a cart's items out: all of them, or none."""
        for name, count in cart.quantities.items():
            if self.available(name) < count:
                raise OutOfStockError(name)
        for name, count in cart.quantities.items():
            self.counts[name] -= count

    def running_low(self, limit=5):
        return sorted(name for name, count in self.counts.items() if count < limit)

    def valuation(self, prices):
        return fmt(sum(prices[name] * count for name, count in self.counts.items()))
