from datetime import date, timedelta

import lending
import pytest

CSV = "2,Emma,Austen,1815,2\n1,The Hobbit,Tolkien,1937,1\n3,Persuasion,Austen,1817,1\n"
DAY = date(2024, 1, 1)


def titles(books):
    return [book.title for book in books]


def test_rules():
    assert lending.clean_isbn("1-2 3") == "123"
    assert lending.valid_isbn("978-0-306-40615-7")
    assert not lending.valid_isbn("978-0-306-40615-8")
    assert lending.due_date(date(2024, 1, 7)) == date(2024, 1, 29)
    fines = [lending.fine_for(DAY, DAY + timedelta(days)) for days in (-3, 0, 2, 40, 99)]
    assert fines == [0, 0, 50, 1000, 1000]


def test_catalogue():
    catalogue = lending.Catalogue.from_csv(CSV)
    assert catalogue.to_csv() == CSV
    for words in ("hobbit", "HOBBIT", "The Hob"):
        assert titles(catalogue.search(words)) == ["The Hobbit"]
    assert titles(catalogue.by_author("Austen")) == ["Emma", "Persuasion"]
    assert titles(catalogue.published_between(1817, 1937)) == ["The Hobbit", "Persuasion"]
    with pytest.raises(lending.UnknownBookError):
        catalogue.get("9")


def test_loans():
    library = lending.Library(lending.Catalogue.from_csv(CSV))
    ann, bob = library.join("Ann"), library.join("Bob")
    loan = library.borrow(ann, "1", DAY)
    with pytest.raises(lending.UnavailableError):
        library.borrow(bob, "1", DAY)
    assert library.place_hold(bob, "1") == 1
    library.cancel_hold(bob, "1")
    assert library.renew(ann, "1") == date(2024, 2, 12)
    late = date(2024, 3, 13)
    assert lending.reminder(library, loan, late) == "Dear Ann, The Hobbit is 30 days late."
    assert lending.summary(library, late) == {"titles": 3, "members": 2, "loans": 1, "overdue": 1}
    assert library.give_back(ann, "1", late) == 750
    assert lending.debtors(library) == ["Ann"]
    with pytest.raises(lending.BlockedError):
        library.borrow(ann, "2", DAY)
    assert library.pay(ann, 800) == 50
    for reader in (ann, bob):
        library.borrow(reader, "2", DAY)
        library.give_back(reader, "2", DAY)
    assert lending.popular_titles(library) == ["Emma", "The Hobbit"]
