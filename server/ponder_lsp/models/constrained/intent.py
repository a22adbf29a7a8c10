"""What kind of job a request is."""

import re
from collections.abc import Collection

from ponder_lsp.models.constrained.asking import Asker

EXAMPLES = (
    ("Why does load return None?", "question"),
    ("The test for parse_date fails, can you fix it?", "fix"),
    ("Write a function is_even(n) in util.js.", "add"),
    ("get_x should be called read_width.", "rename"),
    ("Add a docstring to send.", "change"),
    ("Empty names crash the importer.", "fix"),
    ("Explain this code.", "question"),
    ("Queue needs a method that returns its size.", "add"),
    ("Set the timeout to 30 seconds.", "change"),
    ("Delete the unused function old_hash.", "remove"),
    ("The list should be sorted by date, but it is not.", "fix"),
)
_ASKS = re.compile(
    r"\s*(how|what|which|why|where|when|who|does|is|are)\b[^.!]*\?\s*$|\s*(explain|describe)\b",
    re.IGNORECASE,
)
_FIXES = re.compile(r"\b(fix|repair|bug)\b", re.IGNORECASE)
_ORDERS = re.compile(
    r"\b(add|make|change|set|use|replace|convert|rewrite|refactor|improve|document|simplify|update"
    r"|remove|delete|turn|switch|annotate|handle|translate|increase|decrease|optimi[sz]e)"
    r"\b(?!\()",
    re.IGNORECASE,
)
_ADDS = re.compile(r"\b(add|write|create|implement|define|give)\b", re.IGNORECASE)
_NAMING = re.compile(r"name|\bcall(ed)?\b|\b(change|replace)\b", re.IGNORECASE)


async def classify(asker: Asker, request: str, possible: Collection[str]) -> str:
    """`possible` holds those of add, rename and remove that the request's words allow."""
    request = re.sub(r"(?i)^\W*(please\W+)?", "", request[:1000])
    if _ASKS.match(request):
        return "question"
    if request.lower().startswith("rename"):
        return "rename"
    if _FIXES.search(request) and not ("add" in possible or "?" in request):
        return "fix"
    options = [job for job in possible if job != "rename" or _NAMING.search(request)]
    if _ORDERS.search(request) and not re.search(r"(?i)\b(fail|pass\b)", request):
        options.append("change")
    if not (options and (_ORDERS.match(request) or _ADDS.match(request))):
        options = ["fix", "question", *options]
    elif "add" in options and _ADDS.match(request):
        return "add"
    examples = [(f"Request: {asked}", kind) for asked, kind in EXAMPLES]
    lead = "Classify each request as question, fix, add, change, rename or remove.\n\n"
    examples[0] = (lead + examples[0][0], examples[0][1])
    return await asker.choose(f"Request: {request}", options, examples)
