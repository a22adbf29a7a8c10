"""A lending library: books, members, loans, holds and fines."""

import csv
import io
from dataclasses import dataclass, field
from datetime import date, timedelta

LOAN_DAYS = 21
MAX_LOANS = 4
MAX_RENEWALS = 2
FINE_PER_DAY = 25
FINE_CAP = 1000
BLOCKING_DEBT = 500


class LendingError(Exception):
    pass


class UnknownBookError(LendingError):
    pass


class UnknownMemberError(LendingError):
    pass


class UnavailableError(LendingError):
    pass


class BlockedError(LendingError):
    pass


@dataclass
class Book:
    isbn: str
    title: str
    author: str
    year: int
    copies: int = 1


@dataclass
class Member:
    number: int
    name: str
    debt: int = 0
    history: list = field(default_factory=list)


@dataclass
class Loan:
    isbn: str
    member: int
    due: date
    renewals: int = 0


def clean_isbn(text):
    """An ISBN without hyphens or spaces."""
    return text.replace("-", "").replace(" ", "")


def valid_isbn(text):
    """Check the length and the last digit of an ISBN-13."""
    digits = clean_isbn(text)
    if len(digits) != 13 or not digits.isdigit():
        return False
    total = 0
    for position, digit in enumerate(digits):
        total += int(digit) * (3 if position % 2 else 1)
    return total % 10 == 0


def sort_title(title):
    """A title as it is shelved: in lower case, without its article."""
    lowered = title.lower()
    for article in ("the ", "an ", "a "):
        if lowered.startswith(article):
            return lowered[len(article) :]
    return lowered


def next_open_day(day):
    """The library is closed on Sundays."""
    if day.weekday() == 6:
        return day + timedelta(days=1)
    return day


def due_date(start):
    return next_open_day(start + timedelta(days=LOAN_DAYS))


def days_late(due, today):
    """How many days have passed since the due date; never negative."""
    return max(0, (today - due).days)


def fine_for(due, today):
    """The fine in cents, which never exceeds FINE_CAP."""
    return min(days_late(due, today) * FINE_PER_DAY, FINE_CAP)


class Catalogue:
    def __init__(self):
        self.books = {}

    def add(self, book):
        isbn = clean_isbn(book.isbn)
        if isbn in self.books:
            self.books[isbn].copies += book.copies
        else:
            book.isbn = isbn
            self.books[isbn] = book

    def get(self, isbn):
        try:
            return self.books[clean_isbn(isbn)]
        except KeyError:
            raise UnknownBookError(isbn) from None

    def shelf_order(self):
        return sorted(self.books.values(), key=lambda book: sort_title(book.title))

    def search(self, words):
        """Books whose title holds the words, in any letter case."""
        return [book for book in self.shelf_order() if words.lower() in book.title.lower()]

    def by_author(self, author):
        found = [book for book in self.books.values() if book.author == author]
        return sorted(found, key=lambda book: book.year)

    def published_between(self, first, last):
        """Both years are included."""
        return [book for book in self.shelf_order() if first <= book.year <= last]

    def to_csv(self):
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n")
        for book in self.shelf_order():
            writer.writerow([book.isbn, book.title, book.author, book.year, book.copies])
        return out.getvalue()

    @classmethod
    def from_csv(cls, text):
        catalogue = cls()
        for isbn, title, author, year, copies in csv.reader(io.StringIO(text)):
            catalogue.add(Book(isbn, title, author, int(year), int(copies)))
        return catalogue


class Library:
    def __init__(self, catalogue):
        self.catalogue = catalogue
        self.members = {}
        self.loans = []
        self.holds = {}

    def join(self, name):
        number = len(self.members) + 1
        self.members[number] = Member(number, name)
        return number

    def member(self, number):
        if number not in self.members:
            raise UnknownMemberError(number)
        return self.members[number]

    def loans_of(self, number):
        return [loan for loan in self.loans if loan.member == number]

    def on_shelf(self, isbn):
        """How many copies are not lent out."""
        book = self.catalogue.get(isbn)
        lent = sum(1 for loan in self.loans if loan.isbn == book.isbn)
        return book.copies - lent

    def check_standing(self, number):
        if self.member(number).debt >= BLOCKING_DEBT:
            raise BlockedError("unpaid fines")
        if len(self.loans_of(number)) >= MAX_LOANS:
            raise BlockedError("too many loans")

    def borrow(self, number, isbn, today):
        self.check_standing(number)
        book = self.catalogue.get(isbn)
        if self.on_shelf(isbn) < 1:
            raise UnavailableError(book.title)
        queue = self.holds.get(book.isbn, [])
        if queue and queue[0] != number:
            raise UnavailableError(f"{book.title} is held for another member")
        if queue:
            queue.pop(0)
        loan = Loan(book.isbn, number, due_date(today))
        self.loans.append(loan)
        return loan

    def find_loan(self, number, isbn):
        for loan in self.loans_of(number):
            if loan.isbn == clean_isbn(isbn):
                return loan
        raise LendingError("no such loan")

    def give_back(self, number, isbn, today):
        """End a loan, and return the fine that it cost."""
        loan = self.find_loan(number, isbn)
        self.loans.remove(loan)
        member = self.member(number)
        fine = fine_for(loan.due, today)
        member.debt += fine
        member.history.append(loan.isbn)
        return fine

    def renew(self, number, isbn):
        loan = self.find_loan(number, isbn)
        if loan.renewals >= MAX_RENEWALS:
            raise LendingError("no renewals left")
        if self.holds.get(loan.isbn):
            raise UnavailableError("another member is waiting")
        loan.renewals += 1
        loan.due = due_date(loan.due)
        return loan.due

    def place_hold(self, number, isbn):
        """Join the queue for a book, and return the place in it."""
        self.member(number)
        queue = self.holds.setdefault(self.catalogue.get(isbn).isbn, [])
        if number not in queue:
            queue.append(number)
        return queue.index(number) + 1

    def cancel_hold(self, number, isbn):
        queue = self.holds.get(clean_isbn(isbn), [])
        if number in queue:
            queue.remove(number)

    def pay(self, number, cents):
        """Pay off fines, and return the change."""
        member = self.member(number)
        paid = min(cents, member.debt)
        member.debt -= paid
        return cents - paid

    def overdue(self, today):
        late = [loan for loan in self.loans if loan.due < today]
        return sorted(late, key=lambda loan: loan.due)


def reminder(library, loan, today):
    name = library.member(loan.member).name
    title = library.catalogue.get(loan.isbn).title
    days = days_late(loan.due, today)
    unit = "day" if days == 1 else "days"
    return f"Dear {name}, {title} is {days} {unit} late."


def popular_titles(library, count=3):
    """The titles that were borrowed most, the first being the most borrowed."""
    tally = {}
    for member in library.members.values():
        for isbn in member.history:
            tally[isbn] = tally.get(isbn, 0) + 1
    ranked = sorted(tally, key=tally.get, reverse=True)
    return [library.catalogue.get(isbn).title for isbn in ranked[:count]]


def debtors(library):
    owing = [member for member in library.members.values() if member.debt > 0]
    return [member.name for member in sorted(owing, key=lambda member: -member.debt)]


def summary(library, today):
    return {
        "titles": len(library.catalogue.books),
        "members": len(library.members),
        "loans": len(library.loans),
        "overdue": len(library.overdue(today)),
    }
