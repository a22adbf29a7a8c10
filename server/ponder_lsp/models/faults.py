"""What can go wrong with a request, and what each failure means for the user."""

import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from ponder_lsp.errors import PonderError
from ponder_lsp.models.endpoint import Endpoint
from ponder_lsp.models.model import PromptTooLongError
from ponder_lsp.models.values import MAX_REPLY, compact, dig, well_formed
from ponder_lsp.settings.secrets import Secrets

LONGEST_WAIT = 120
"""Seconds. A server that asks for more is out of quota, and the user should hear so now."""


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


TOO_LONG = _any_of(
    r"maximum (context|prompt) length",
    r"context_length_exceeded|exceed_context_size|request_too_large",
    r"exceeds? (the )?(available |model's )?context (window|size|limit|length)",
    r"(prompt|input) (is )?too long",
    r"input token count.{0,40}exceeds the maximum",
    r"(does not fit in|greater than the) context length",
    r"context length of only|longer than the maximum model length",
)
WINDOW = _any_of(
    r'"n_ctx":(\d+)',
    r"n_ctx: (\d+)",
    r"(?:context|prompt|model) (?:length|size|window)(?: is| of)?(?: only)? \(?(\d[\d,]{2,12})",
    r"\d+(?: tokens)? > (\d+)",
    r"tokens allowed \(?(\d+)",
)
NO_CREDIT = _any_of(
    r"insufficient[_ ](quota|credits?|balance|funds)",
    r"credit balance|billing_error|billing_hard_limit|more credits",
)
BAD_KEY = _any_of(
    r"api[_ ]key[_ ](not valid|invalid|expired)",
    r"(invalid|incorrect|valid)[_ ](x-)?api[_ -]key",
    r"authentication_error",
)
NO_MODEL = _any_of(
    r"model_not_found|DeploymentNotFound|no endpoints found for|no models loaded",
    r"(invalid|unknown|not a valid|no such) model",
    r"model.{0,120}(not found|not exist)",
    r"not_found_error.{0,40}model",
)
NO_TOOLS = _any_of(
    r"(not|n't|no endpoints found that) support (tool|function)",
    r"enable-auto-tool-choice|requires --jinja",
    r"(tools|tool (use|calling|calls)|function calling)\W{0,3} ?(is |are )?(not |un)"
    r"(support|allowed|enabled|available|permitted)",
    r"(unsupported|unknown|unrecognized|unexpected) [\w ]{0,40}[:\s\\'\"`]+tools\b",
    r'"param":"tools"|"tools"\].{0,80}not permitted',
)
SPOILT_REPLAY = _any_of(
    r"invalid\W+signature|signature is not valid|corrupted thought signature",
    r"thinking.{0,80}(cannot be modified|must contain thinking)|prefix_binding",
    r"invalid_encrypted_content|encrypted content .{0,80}could not be",
    r"messages.{0,200}(reasoning|extra_content).{0,80}(unsupported|not permitted|not allowed)",
    r"(reasoning_content|extra_content).{0,80}(unsupported|not permitted|not allowed)",
)
STRICT_TURNS = _any_of(r"after role 'tool'", r"roles must alternate")
NO_SYSTEM = _any_of(r"system role (is )?not supported", r"developer instruction is not enabled")
PASSING = _any_of(
    r"overloaded|rate.?limit|server_error|api_error|time.?out|unavailable|try again|disconnected"
)


@dataclass
class RefusalError(Exception):
    """The server answered with an error: as a status, or as an event in a stream."""

    status: int | None
    body: Any
    headers: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.body, list) and self.body:
            self.body = self.body[0]
        code = dig(self.body, "error", "code")
        if self.status is None and type(code) is int:
            self.status = code

    @property
    def text(self) -> str:
        return (self.body if isinstance(self.body, str) else compact(self.body))[:8000]

    def said(self, key: str | None) -> str:
        """The server's own words, as one short line of plain text without the key."""
        paths = (("error", "message"), ("error",), ("message",), ("detail",))
        found = (dig(self.body, *path) for path in paths)
        words = next((w for w in found if isinstance(w, str)), self.text)
        if isinstance(cause := dig(self.body, "error", "metadata", "raw"), str):
            words += f": {cause}"
        words = Secrets({"KEY": key} if key else {}).hide(words)
        if words.lstrip().startswith("<"):
            words = "a web page"
        words = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", well_formed(words[:2000])).split())
        status = f"HTTP {self.status}" if self.status else ""
        return ": ".join(filter(None, (status, words[:300].rstrip("."))))


@dataclass
class PassingError(Exception):
    """A failure that the same request may get past."""

    what: str
    advice: str = "Ask again in a while, or choose another model"
    retries: int = 3
    wait: float | None = None


class ToolsRefusedError(PonderError):
    """The endpoint has no function calling for this model."""


def refused_parameter(refusal: RefusalError, optional: Collection[str]) -> str | None:
    """The field, of those that a request can do without, that the server complains of."""
    if refusal.status not in (400, 422) or TOO_LONG.search(refusal.text):
        return None
    if (named := dig(refusal.body, "error", "param")) and isinstance(named, str):
        root = re.split(r"[.\[]", named)[0]
        if root in optional:
            return root
    for name in optional:
        # `store` and `include` are plain words too, so they count only where set off as names.
        as_name = rf"""['"`]{name}\\?['"`.]|: {name}\b|\b{name}(:|\.\w| is not | parameter)"""
        if re.search(rf"\b{name}\b" if "_" in name else as_name, refusal.text):
            return name
    return None


def explain(refusal: RefusalError, endpoint: Endpoint) -> PonderError | PassingError:
    preset, status, text = endpoint.preset, refusal.status, refusal.text
    who, said = preset.label, refusal.said(endpoint.key)
    if status == 402 or NO_CREDIT.search(text):
        return PonderError(
            f"{who} says that the account has no credit left ({said}). "
            "Add credit, or choose another provider with `ponder-lsp setup`."
        )
    if status == 429:
        return _passing(refusal, f"{who} is limiting the rate of requests ({said})")
    if status == 413 or TOO_LONG.search(text):
        return too_long(endpoint, _window(text))
    if status == 401 or BAD_KEY.search(text):
        return PonderError(_bad_key(endpoint, said))
    if NO_TOOLS.search(text):
        return ToolsRefusedError(
            f"{who} refuses tools for {endpoint.model} ({said}). Set `protocol` to `text`."
        )
    if NO_MODEL.search(text):
        pull = f"Run `ollama pull {endpoint.model}`, or choose" if preset.name == "ollama" else ""
        return PonderError(
            f"{who} has no model {endpoint.model!r} ({said}). "
            f"{pull or 'Choose'} another with `ponder-lsp setup` or PONDER_MODEL."
        )
    if status == 403:
        return PonderError(
            f"{who} denied the request ({said}). "
            "Check what the key may use, or run `ponder-lsp setup` to enter another."
        )
    if status in (404, 405) or (status and status < 400):
        return PonderError(
            f"There is no model API at that path on {endpoint.address} ({said}). "
            "Check `base_url` (OPENAI_BASE_URL), which usually ends in /v1, and the model's name."
        )
    if "tool_use_failed" in text:
        return PassingError(f"The model wrote a tool call that the server could not read ({said})")
    if status in (408, 409) or (status or 0) >= 500 or (status is None and _may_pass(text)):
        return _passing(refusal, f"{who} failed ({said})")
    return PonderError(
        f"{who} refused the request ({said}). "
        "Start a new conversation, or check the settings that `ponder-lsp doctor` lists."
    )


def too_long(endpoint: Endpoint, window: int | None) -> PromptTooLongError:
    size = f" of {window:,} tokens" if window else ""
    return PromptTooLongError(
        f"The prompt is too long for the model's context window{size}. "
        f"Start a new conversation, or {endpoint.preset.quirks.enlarge}.",
        window,
    )


def oversized() -> PonderError:
    return PonderError(
        f"The model's reply passed the limit of {MAX_REPLY:,} characters. "
        "Ask for a smaller piece of work, or choose another model."
    )


def _may_pass(text: str) -> bool:
    return bool(PASSING.search(text)) or not re.search("invalid|policy|filter", text)


def _window(text: str) -> int | None:
    sizes = (int(m[m.lastindex or 0].replace(",", "")[:12]) for m in WINDOW.finditer(text))
    return next((size for size in sizes if size >= 256), None)


def _bad_key(endpoint: Endpoint, said: str) -> str:
    who = endpoint.preset.label
    if endpoint.key:
        return f"{who} rejected the API key ({said}). Run `ponder-lsp setup` to enter another."
    return (
        f"{endpoint.address} wants an API key, and none is set for that address ({said}). "
        "Set `api_key`, or run `ponder-lsp setup`."
    )


def _passing(refusal: RefusalError, what: str) -> PonderError | PassingError:
    wait = _retry_after(refusal.headers or {}, refusal.text)
    if wait is not None and wait > LONGEST_WAIT:
        return PonderError(
            f"{what}, and asks for a wait of {wait / 60:.0f} minutes. "
            "Ask again then, or choose another model."
        )
    return PassingError(what, retries=6 if refusal.status == 429 else 4, wait=wait)


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    number = r"\d{1,9}(?:\.\d+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, after := headers.get("retry-after", "")):
        return float(after)
    if (date := parsedate_tz(after)) and date[0] < 10_000:
        return max(0.0, mktime_tz(date) - time.time())
    in_body = re.search(rf'"retryDelay":"({number})s"', text)
    return float(in_body[1]) if in_body else None
