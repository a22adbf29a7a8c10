"""Temperature readings from a weather station."""

FROST_BELOW = 0
HEAT_FROM = 32


def to_fahrenheit(celsius):
    return celsius * 9 / 5 + 32


def parse_line(line):
    """`Oslo, -3.5` gives ("Oslo", -3.5)."""
    place, value = line.split(",")
    return place.strip(), float(value)


def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


def spread(values):
    return max(values) - min(values)


def moving_average(values, size):
    """The mean of each run of `size` values."""
    return [sum(values[i : i + size]) / size for i in range(len(values) - size + 1)]


def warning(celsius):
    if celsius < FROST_BELOW:
        return "frost"
    if celsius >= HEAT_FROM:
        return "heat"
    return None


def group(lines):
    """The values of each place."""
    places = {}
    for line in lines:
        place, value = parse_line(line)
        places.setdefault(place, []).append(value)
    return places
