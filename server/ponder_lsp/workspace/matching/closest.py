"""Words the error for a quote that is not in the file. Similarity never picks a place to edit."""

from rapidfuzz import fuzz, process

MOST_LINES = 40
LONGEST_LINE = 400
LEAST_SIMILARITY = 45


def closest(text: str, old: str, new: str) -> str:
    if not text.strip():
        return "old_string was not found: the file is empty. Use write_to_file."
    message = "old_string was not found."
    if len(new.strip()) > 8 and new in text:
        line = text.count("\n", 0, text.index(new)) + 1
        message += f" new_string is at line {line}, so the edit may be made already."
    lines = [line[:LONGEST_LINE] for line in text.removesuffix("\n").split("\n")]
    bodies = [line.strip() for line in lines]
    quote = [line.strip()[:LONGEST_LINE] for line in old.strip("\n").split("\n")][:MOST_LINES]
    anchors = sorted(range(len(quote)), key=lambda index: -len(quote[index]))[:3]
    scorer = fuzz.ratio if len(quote) > 1 else fuzz.WRatio
    starts = {
        max(found - anchor, 0)
        for anchor in anchors
        for _, _, found in process.extract(
            quote[anchor], bodies, scorer=scorer, limit=5, score_cutoff=LEAST_SIMILARITY
        )
    }
    if not starts:
        return f"{message} Nothing like it is in the file; read the file again."
    wanted = "\n".join(quote)
    start = max(sorted(starts), key=lambda s: scorer(wanted, "\n".join(bodies[s : s + len(quote)])))
    first, last = max(start - 1, 0), min(start + len(quote) + 2, len(lines))
    shown = "\n".join(lines[first:last])
    return f"{message} Copy it exactly from the closest text, lines {first + 1}-{last}:\n{shown}"
