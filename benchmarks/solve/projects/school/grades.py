"""Pupils, courses, marks and attendance."""

from dataclasses import dataclass, field

PASS_MARK = 55
CLASS_SIZE = 28
LATE_PENALTY = 5
LETTERS = ((90, "A"), (80, "B"), (70, "C"), (PASS_MARK, "D"))


class CourseFullError(Exception):
    pass


@dataclass
class Pupil:
    first: str
    last: str
    marks: list = field(default_factory=list)
    absences: int = 0

    def full_name(self):
        return f"{self.first} {self.last}"

    def initials(self):
        return (self.first[0] + self.last[0]).upper()

    def mean(self):
        if not self.marks:
            return 0
        return sum(self.marks) / len(self.marks)

    def passed(self):
        """A mean of PASS_MARK is enough."""
        return self.mean() >= PASS_MARK


def letter(mark):
    for lowest, name in LETTERS:
        if mark >= lowest:
            return name
    return "F"


def penalise(mark, days_late):
    """Late work loses points for each day, but a mark is never below zero."""
    return max(0, mark - days_late * LATE_PENALTY)


def drop_lowest(marks):
    return sorted(marks)[1:]


def weighted(marks, weights):
    total = 0
    for mark, weight in zip(marks, weights, strict=True):
        total += mark * weight
    return total / sum(weights)


class Course:
    def __init__(self, title, lessons):
        self.title = title
        self.lessons = lessons
        self.pupils = []

    def enrol(self, pupil):
        if len(self.pupils) >= CLASS_SIZE:
            raise CourseFullError(self.title)
        if pupil not in self.pupils:
            self.pupils.append(pupil)

    def find(self, last):
        for pupil in self.pupils:
            if pupil.last == last:
                return pupil
        return None

    def ranking(self):
        """The best pupil comes first."""
        return sorted(self.pupils, key=Pupil.mean, reverse=True)

    def attendance(self, pupil):
        """The percentage of lessons that a pupil came to."""
        return 100 * (self.lessons - pupil.absences) / self.lessons

    def register(self):
        return [pupil.full_name() for pupil in sorted(self.pupils, key=lambda p: p.last)]


def histogram(course):
    counts = {}
    for pupil in course.pupils:
        name = letter(pupil.mean())
        counts[name] = counts.get(name, 0) + 1
    return counts


def report_card(course, pupil):
    outcome = "passed" if pupil.passed() else "failed"
    return f"{pupil.full_name()} {outcome} {course.title} with {letter(pupil.mean())}"
