import accounts
import pytest
import rates


def test_bank():
    bank = accounts.Bank()
    ann, bob = bank.open("ann"), bank.open("bob", "USD")
    ann.deposit(120000)
    ann.add_interest(6)
    bank.transfer("ann", "bob", 400)
    assert (ann.balance(), bob.balance()) == (120165, 500)
    assert ann.recent(2) == [("interest", 600), ("withdrawal", -435)]
    assert bank.richest() == "ann"
    bob.withdraw(20500)
    assert bank.overdrawn() == ["bob"]
    assert accounts.statement(bob) == "deposit: 5.00\nwithdrawal: -205.00"
    with pytest.raises(accounts.InsufficientFundsError):
        bob.withdraw(1)
    for amount in (0, -5):
        with pytest.raises(ValueError):
            bob.deposit(amount)


def test_rates():
    assert rates.convert(80, "GBP", "USD") == 125
    assert rates.monthly_interest(-100, 5) == 0
