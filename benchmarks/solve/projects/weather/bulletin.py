"""The daily bulletin."""

from readings import group, median, to_fahrenheit, warning


def headline(place, celsius):
    text = f"{place}: {celsius:g} C / {to_fahrenheit(celsius):g} F"
    if warning(celsius):
        text += f" ({warning(celsius)})"
    return text


def bulletin(lines):
    places = group(lines)
    return [headline(place, median(places[place])) for place in sorted(places)]
