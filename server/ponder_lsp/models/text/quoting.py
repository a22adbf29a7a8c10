"""Tells an action that is meant from one that an answer only shows."""

import re
from dataclasses import dataclass

EXAMPLE = re.compile(
    r"\b(for (example|instance)|an example|example:|illustrat|like( this| so|:)|(format|syntax) is"
    r"|(did|do|will|have) not (run|call|execute)|(didn't|won't|haven't) (run|call|execute))",
    re.IGNORECASE,
)
SUPPOSING = re.compile(
    r"\b(example|e\.g|looks? like|such as|would|could|format|syntax|you (can|write|send|use))\b",
    re.IGNORECASE,
)
"""Weaker signs of an example, which a stated intent outweighs."""
INTENT = re.compile(
    r"\b(I will|I['’]ll|let me|let['’]s|I (need|want|would like) to|I['’]m going to|I am going to)"
    r"(?! (show|explain|demonstrate|know))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Setting:
    """What stands around an action."""

    before: str
    after: str
    """The prose on each side. Marked thoughts and invented observations do not count."""
    in_code: bool
    in_sentence: bool
    """Prose stands before it on its own line."""
    sentence_goes_on: bool
    doubtful: bool
    """Bare JSON, or code in a reply that had real function calling at hand."""


def is_meant(setting: Setting) -> bool:
    lead = re.split(r"\n|(?<!e\.g)[.!?] ", setting.before[-300:])[-1]
    introduced = _shows(lead)
    announced = bool(INTENT.search(lead)) and not introduced
    if setting.in_sentence:
        return not (setting.in_code or setting.sentence_goes_on or introduced)
    if setting.doubtful:
        # The prompt asks for a one-line thought first. A colon presents something to the reader.
        thought = not (introduced or "\n" in setting.before or lead.endswith(":"))
        return (announced or thought) and not setting.after
    remark = setting.after[:300]
    disowned = bool(EXAMPLE.search(remark)) if announced else _shows(remark)
    if not setting.in_code:
        signs = introduced + disowned + (lead.endswith(":") and not announced)
        return not (setting.after and signs >= 2)
    if introduced or disowned:
        return False
    return announced or not (setting.before and setting.after)


def _shows(words: str) -> bool:
    return bool(EXAMPLE.search(words) or (SUPPOSING.search(words) and not INTENT.search(words)))
