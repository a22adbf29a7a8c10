import readings
from bulletin import bulletin


def test_readings():
    assert [readings.to_fahrenheit(c) for c in (-40, 0, 100)] == [-40, 32, 212]
    assert readings.parse_line(" Oslo , -3.5") == ("Oslo", -3.5)
    assert [readings.median(v) for v in ([9, 1, 5], [8, 2, 4, 6])] == [5, 5]
    assert readings.spread([3, 9, 1]) == 8
    assert readings.moving_average([1, 3, 5, 7], 2) == [2, 4, 6]
    assert [readings.warning(c) for c in (-1, 0, 31, 32)] == ["frost", None, None, "heat"]


def test_bulletin():
    lines = ["Rome, 30", "Oslo, -5", "Rome, 40"]
    assert bulletin(lines) == ["Oslo: -5 C / 23 F (frost)", "Rome: 35 C / 95 F (heat)"]
