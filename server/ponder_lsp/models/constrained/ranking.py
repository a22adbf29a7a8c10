"""Finds the code that a request is about, from its words, the failing test and who calls whom."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ponder_lsp.models.constrained.lexing import NAME, language, masked
from ponder_lsp.models.constrained.outline import Piece
from ponder_lsp.models.constrained.project import Project, is_test

FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about all an and any are as at be bug but by can code could def do does error fail
        fails failing file find fix for from function get has have how i if in instead is it
        its make me method my no not of on or please pytest return self should so test than
        that the then there this to too was what when where which who why with wrong you""",
    )
)
"""Words that say nothing of where to look."""

KIND_WEIGHTS = {"function": 1.0, "value": 0.6, "passage": 0.3, "class": 0.0}
PASSED_ON = 0.6
"""The share of a definition's suspicion that falls on what it uses."""

Ranking = list[tuple[Piece, float]]


def terms(text: str) -> set[str]:
    words = (word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", text))
    stems = (re.sub(r"(?<=\w{3})(ing|ed|es|s|e|y)$", "", w) for w in words if w not in FILLER)
    return {stem[:6] for stem in stems} - FILLER


def likeness(words: Iterable[str], pieces: Sequence[Piece]) -> list[float]:
    """From 0 to 1 for each piece. A rare word counts for more, and most of all in a name."""
    wanted = terms(" ".join(words))
    bodies = [terms(piece.text) & wanted for piece in pieces]
    frequency = Counter(term for body in bodies for term in body)
    scores = []
    for piece, body in zip(pieces, bodies, strict=True):
        name, owner = terms(piece.name), terms(piece.owner.name if piece.owner else "") & wanted
        weights = dict.fromkeys(owner, 0.5) | dict.fromkeys(body, 1.0)
        weights |= dict.fromkeys(name & wanted, 1 + 1.5 / (len(name) or 1))
        rarity = {term: math.log(1 + len(pieces) / (frequency[term] or 1)) for term in weights}
        scores.append(sum(weights[term] * rarity[term] for term in sorted(weights)))
    top = max([*scores, 5])
    return [score / top for score in scores]


def telling_tests(project: Project, failure: str) -> list[Piece]:
    """Those that failed; without a test run, those that the request seems to mean."""
    tests = [p for p in project.pieces if is_test(p.file) and p.kind in ("function", "passage")]
    tests = [p for p in tests if p.name.lower().startswith("test") or "assert" in p.text]
    mentioned = set(NAME.findall(failure)) | set(project.words)
    if failed := [test for test in tests if test.name in mentioned - {"test"}]:
        return failed[:1] if failure else failed
    scores = likeness(project.words, tests)
    if max(scores, default=0) >= 0.3:
        return [tests[scores.index(max(scores))]]
    if "test" in project.request.lower():
        return [test for test in tests if test.file in project.named] or tests
    return []


def rank(project: Project, tests: Sequence[Piece] = (), failure: str = "") -> Ranking:
    """The likeliest first. Tests are no suspects, unless the request points at them alone."""
    pointed = project.named or (project.focus[:1] if project.focus else ())
    on_tests = bool(pointed) and all(map(is_test, pointed)) and not tests
    pieces = [p for p in project.pieces if p.kind != "class" and (on_tests or not is_test(p.file))]
    by_name = defaultdict(list)
    for at, piece in enumerate(pieces):
        constructor = piece.owner and piece.name in ("__init__", "constructor", "new")
        by_name[piece.owner.name if piece.owner and constructor else piece.name].append(at)
    exercised = _exercised(tests)
    frames = re.findall(r'([\w.-]+\.\w+)(?::|", line )(\d+)', failure)
    own = likeness(project.words, pieces)
    for at, piece in enumerate(pieces):
        own[at] += exercised.get(piece.name, 0) + 3 * project.selected(piece)
        if piece.name in project.words:
            own[at] += 1 if project.looks_like_code(piece.name) else 0.2
        own[at] += any(
            f"/{piece.file}".endswith(f"/{file}") and piece.start < int(line) <= piece.end
            for file, line in frames
        )
    scores = _spread(pieces, own, by_name, exercised)
    sources = [file for file in project.named if on_tests or not is_test(file)]
    ranking = []
    for piece, score in zip(pieces, scores, strict=True):
        near = piece.file in sources if sources else project.focus and piece.file in pointed
        weight = KIND_WEIGHTS[piece.kind] if language(piece.file) else 1 if near else 0.2
        weight *= 1.2 if near else 0.3 if sources else 1
        ranking.append((piece, (score + 0.01) * (1 if project.selected(piece) else weight)))
    return sorted(ranking, key=lambda entry: -entry[1])


def uses(piece: Piece) -> set[str]:
    return set(NAME.findall(masked(piece.file, piece.text))) - {piece.name}


def _exercised(tests: Sequence[Piece]) -> dict[str, float]:
    """What a test asserts on is likelier at fault than what sets it up."""
    weights: dict[str, float] = {}
    for test in tests:
        lines = masked(test.file, test.text).strip().split("\n")
        for line in lines:
            judged = line is lines[-1] or re.search(r"assert|expect", line)
            for name in NAME.findall(line):
                weights[name] = max(weights.get(name, 0), 0.8 if judged else 0.4)
    return weights


def _spread(
    pieces: Sequence[Piece],
    own: list[float],
    by_name: dict[str, list[int]],
    exercised: dict[str, float],
) -> list[float]:
    """A wrong result may come from anything below it, and not from code that the test never ran."""

    def below(at: int) -> set[int]:
        text = pieces[at].text
        names = uses(pieces[at]) | set(NAME.findall(" ".join(re.findall(r"\{.*?\}", text))))
        return {other for name in names for other in by_name.get(name, ()) if other != at}

    callees = [below(at) for at in range(len(pieces))]
    scores = own
    for _ in range(3):
        inherited = [0.0] * len(pieces)
        for at, others in enumerate(callees):
            for other in others:
                share = PASSED_ON * scores[at] / (1 + 0.1 * len(others))
                inherited[other] = max(inherited[other], share)
        scores = [max(a, b) + 0.5 * min(a, b) for a, b in zip(own, inherited, strict=True)]
    reached: set[int] = set()
    edge = {at for name in exercised for at in by_name.get(name, ())}
    while edge:
        reached |= edge
        edge = {other for at in edge for other in callees[at]} - reached
    return [s if at in reached or not reached else s * 0.4 for at, s in enumerate(scores)]
