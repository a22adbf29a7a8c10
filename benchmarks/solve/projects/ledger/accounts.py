"""Bank accounts, with amounts in cents."""

from rates import convert, monthly_interest

OVERDRAFT_LIMIT = 20000
TRANSFER_FEE = 35


class InsufficientFundsError(Exception):
    pass


class FrozenAccountError(Exception):
    pass


class Account:
    def __init__(self, owner, currency="EUR"):
        self.owner = owner
        self.currency = currency
        self.entries = []
        self.frozen = False

    def balance(self):
        return sum(amount for _, amount in self.entries)

    def record(self, label, amount):
        if self.frozen:
            raise FrozenAccountError(self.owner)
        self.entries.append((label, amount))

    def deposit(self, amount):
        if amount <= 0:
            raise ValueError("the amount must be positive")
        self.record("deposit", amount)

    def withdraw(self, amount):
        """Take money out, down to the overdraft limit."""
        if self.balance() - amount < -OVERDRAFT_LIMIT:
            raise InsufficientFundsError(self.owner)
        self.record("withdrawal", -amount)

    def add_interest(self, yearly_percent):
        self.record("interest", monthly_interest(self.balance(), yearly_percent))

    def recent(self, count):
        """The last `count` entries, oldest first."""
        return self.entries[-count:]


class Bank:
    def __init__(self):
        self.accounts = {}

    def open(self, owner, currency="EUR"):
        if owner in self.accounts:
            raise ValueError(f"{owner} has an account")
        self.accounts[owner] = Account(owner, currency)
        return self.accounts[owner]

    def transfer(self, payer, payee, amount):
        source, target = self.accounts[payer], self.accounts[payee]
        source.withdraw(amount + TRANSFER_FEE)
        target.deposit(convert(amount, source.currency, target.currency))

    def richest(self):
        """The owner of the highest balance."""
        return max(self.accounts.values(), key=Account.balance).owner

    def overdrawn(self):
        return [owner for owner, account in self.accounts.items() if account.balance() < 0]


def statement(account):
    lines = [f"{label}: {amount / 100:.2f}" for label, amount in account.entries]
    return "\n".join(lines)
