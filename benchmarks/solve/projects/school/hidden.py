import grades


def test_marks():
    assert [grades.letter(m) for m in (90, 89, 55, 54)] == ["A", "B", "D", "F"]
    assert [grades.penalise(12, days) for days in (0, 2, 3)] == [12, 2, 0]
    assert grades.drop_lowest([5, 2, 9]) == [5, 9]
    assert grades.weighted([10, 40], [2, 1]) == 20


def test_course():
    course = grades.Course("Art", 20)
    ann, bob = grades.Pupil("ann", "Young", [50, 60], 5), grades.Pupil("Bob", "Old", [95])
    for pupil in (ann, bob, ann):
        course.enrol(pupil)
    assert ann.initials() == "AY"
    assert (course.find("Old"), course.find("Young"), course.find("X")) == (bob, ann, None)
    assert course.ranking() == [bob, ann]
    assert course.attendance(ann) == 75
    assert course.register() == ["Bob Old", "ann Young"]
    assert grades.histogram(course) == {"A": 1, "D": 1}
    assert grades.report_card(course, ann) == "ann Young passed Art with D"
