"""One picture of the comparison: a small bar chart for each measure, each on a linear scale."""

from collections.abc import Iterator

from benchmarks.compare.agents import AGENTS
from benchmarks.compare.measures import MEASURES, Measure, Results, rivals, title

SHOWN = ("first", "later", "step", "start", "memory", "size", "fix_bytes", "cost30", "cost100")
COLUMNS, WIDTH, HEIGHT, MARGIN = 3, 300, 160, 20
NAMES, BARS, ROW = 105, 130, 19
OURS, THEIRS = "#0969da", "#afb8c1"


def panel(measure: Measure, results: Results) -> Iterator[str]:
    values = rivals(measure, results)
    yield f'<text font-weight="600" font-size="13">{title(measure)}</text>'
    for row, name in enumerate(sorted(values, key=values.__getitem__), start=1):
        y, length = row * ROW + 4, max(1, BARS * values[name] / max(values.values()))
        colour = OURS if name == "ponder" else THEIRS
        stress = f' fill="{OURS}" font-weight="600"' if name == "ponder" else ""
        yield f'<text y="{y}"{stress}>{AGENTS[name][0]}</text>'
        yield f'<rect x="{NAMES}" y="{y - 11}" width="{length:.1f}" height="13" fill="{colour}"/>'
        label = measure.show(values[name])
        yield f'<text x="{NAMES + length + 5:.1f}" y="{y}"{stress}>{label}</text>'


def chart(results: Results) -> str:
    measures = [measure for measure in MEASURES if measure.key in SHOWN]
    width, height = COLUMNS * WIDTH + MARGIN, len(measures) // COLUMNS * HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img"',
        ' font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">',
        "<title>What six coding agents cost to run. Shorter is better.</title>",
        f'<rect width="{width}" height="{height}" rx="6" fill="white"/>',
    ]
    for index, measure in enumerate(measures):
        row, column = divmod(index, COLUMNS)
        x, y = MARGIN + column * WIDTH, MARGIN + 12 + row * HEIGHT
        lines += [f'<g transform="translate({x} {y})">', *panel(measure, results), "</g>"]
    note = "Shorter is better. An agent is left out where it has no such mode, or did not finish."
    lines.append(f'<text x="{MARGIN}" y="{height - 16}" fill="#59636e">{note}</text>')
    return "\n".join([*lines, "</svg>\n"])
