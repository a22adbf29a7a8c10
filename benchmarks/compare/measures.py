"""The rows of the comparison, their targets, and the tables made from them."""

from dataclasses import dataclass

from benchmarks.compare.agents import AGENTS
from benchmarks.report import figure, table

Results = dict[str, dict[str, float]]
"""For each agent, the lowest figure that it reached on each measure."""


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    unit: str
    target: float | None = None
    """The most that our figure may be, as a share of the best peer's."""
    without: str | None = None
    """A peer that the target leaves out."""
    whole: bool = False

    def show(self, value: float) -> str:
        return f"{value:,.0f}" if self.whole else figure(value)


MEASURES = (
    Measure("first", "Running: first prompt to request", "ms", 0.5),
    Measure("first_hurried", "The same, with no pause after the handshake", "ms"),
    Measure("later", "Running: later prompt to request", "ms", 0.5),
    Measure("handshake", "Launch to handshake", "ms"),
    Measure("step", "One step, median", "ms", 0.5),
    Measure("step_p95", "One step, p95", "ms", 0.5),
    Measure("start", "Command line: launch to request", "ms", 0.5, without="codex"),
    Measure("fix_whole", "Command line: a one-line fix, whole", "ms"),
    Measure("memory", "Peak memory, 30 reads, command line", "MiB", 0.5),
    Measure("server_memory", "Peak memory, 30 reads, server", "MiB", 0.5),
    Measure("size", "Installed size", "MiB", 0.5),
    Measure("fix_bytes", "Sent for a one-line fix", "bytes", 0.5, whole=True),
    Measure("fix_requests", "Requests for a one-line fix", "", whole=True),
    Measure("cost30", "Cost-weighted, 30 reads", "kB", 1),
    Measure("cost100", "Cost-weighted, 100 reads", "kB", 0.5),
)


def overflowed(measure: Measure, figures: dict[str, float]) -> bool:
    return measure.key == "cost100" and figures["reads100"] < 100


def cell(measure: Measure, figures: dict[str, float]) -> str:
    if measure.key not in figures:
        return "–"
    text = measure.show(figures[measure.key])
    return f"({text})" if overflowed(measure, figures) else text


def rivals(measure: Measure, results: Results) -> dict[str, float]:
    """The agents that finished the job."""
    return {
        name: figures[measure.key]
        for name, figures in results.items()
        if measure.key in figures and not overflowed(measure, figures)
    }


def title(measure: Measure) -> str:
    return f"{measure.label}, {measure.unit}" if measure.unit else measure.label


def figures_table(results: Results) -> str:
    rows = []
    for measure in MEASURES:
        finished = rivals(measure, results)
        best = {name for name, value in finished.items() if value == min(finished.values())}
        cells = {name: cell(measure, figures) for name, figures in results.items()}
        rows.append([title(measure), *(f"**{c}**" if n in best else c for n, c in cells.items())])
    for key, label in ("reads100", "Reads done, of 100"), ("kept", "Fewest of the last ten held"):
        rows.append([label, *(figures.get(key, "–") for figures in results.values())])
    return table(["", *(AGENTS[name][0] for name in results)], rows)


def targets_table(results: Results) -> str:
    rows = []
    for measure in MEASURES:
        peers = rivals(measure, results)
        ours = peers.pop("ponder", None)
        peers.pop(measure.without, None)
        if measure.target and peers and ours is not None:
            best = min(peers, key=peers.__getitem__)
            ratio = ours / peers[best]
            aside = f" (leaving out {AGENTS[measure.without][0]})" if measure.without else ""
            verdict = "met" if ratio <= measure.target else "**missed**"
            peer = AGENTS[best][0] + aside
            rows.append([measure.label, peer, f"{ratio:.2f}", f"{measure.target:.2f}", verdict])
    return table(["", "best peer", "ours ÷ theirs", "target", ""], rows)
