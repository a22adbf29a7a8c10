"""Extracts the secret values from a secrets file.

One tolerant, line-based parser reads dotenv, YAML, JSON, TOML, INI and HCL. Unlike a strict one,
it reads half-typed buffers and comments, and it yields each value as the file spells it.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from ponder_lsp.settings.private_keys import find_key_blocks
from ponder_lsp.settings.secret_values import (
    MIN_SECRET_LENGTH,
    SECRET_NAME,
    Secret,
    create_labelled_secrets,
    create_secrets,
    find_url_secrets,
    is_placeholder,
    remove_auth_scheme,
)
from ponder_lsp.settings.secrets import PRIVATE_KEY_NAME
from ponder_lsp.workspace.text import BOM

MAX_PORT_DIGITS = 5
COMMENT = "comment"
"""The name of a value that is part of a comment or of a section header."""

QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
ASSIGNMENT = re.compile(
    r"""(?:export +|set +|- +|//\S*:(?=\w+ *=))?["']?([\w.@/-]++)["']?\s*(?:=|:(?!//))\s*(.*)"""
)
INLINE_ITEM = re.compile(
    rf"""(?:(?<![\w.-])["']?([\w.-]++)["']?\s*[:=]\s*)?({QUOTED}|[\[{{]|[^\s,\[\]{{}}"']++)"""
)
QUOTED_VALUE = re.compile(QUOTED)
BLOCK_START = re.compile(r"""[|>][-+\d]{0,2}(?:\s+#.*)?$|<<-?(\w+)$|(\"\"\"|'''|["'`])""")
COMMENT_PREFIX = re.compile(r"(?:[#;]+|// )\s*")
PUBLIC_DATA = re.compile(
    r"-----BEGIN ((?![A-Z0-9 ]*PRIVATE)[A-Z0-9 ]+)-----[^-]*+-----END \1-----"
    r"|(?:ssh-|ecdsa-sha2-)\w+ AAAA\S+|-----(?:BEGIN|END) [A-Z0-9 ]+-----"
)
TOKEN = re.compile(r"[\w+/-]{16,}+=*")
RANDOM_RUN = re.compile(
    r"(?<![^\W_])(?=[A-Za-z]*+\d++[A-Za-z]++\d|(?:[^\W_]{0,3}?[a-z][A-Z]){5})[^\W_]{12}"
)
SECRET_WORD = re.compile(r"secret|passw|token|credential|private|(?<![a-z])(?:key|pass)_", re.I)
NETRC_PASSWORD = re.compile(rf"\b(password|account)\s+({QUOTED}|\S+)")
PGPASS_PASSWORD = re.compile(r"^(?:(?:[^:\\\n]|\\.)*+:){3}([^:\n]*):(.+)", re.MULTILINE)
SETTING_NAME = re.compile(
    r"(?:host|hostname|port|name|user|username|login|env|environment|region|zone|level|mode|dir"
    r"|directory|path|file|root|home|url|uri|endpoint|domain|origin|server|registry|version|model"
    r"|module|driver|provider|backend|engine|adapter|type|kind|format|locale|lang|language|tz"
    r"|timezone|prefix|bucket|database|schema|namespace|project|image|tag|branch|email|title"
    r"|option|opt|flag|arg|command|check|allow|scope|context|cluster|algorithm|connection|output)s?$",
    re.IGNORECASE,
)
ORDINARY_VALUE = re.compile(r"[\d.:_-]+[a-zA-Z]{0,2}|[a-z][\w+]*://.*|\.{1,2}/.*")
MIXED_CONTENT_FILE = re.compile(r".*\.env|\.env.*|.*\.(?:vars|tfvars|tfstate)|.*rc|.*config")
"""Files that mostly hold settings. In any other secrets file, an unfamiliar name is a secret's."""


@dataclass(frozen=True)
class ParsedFile:
    secrets: frozenset[Secret]
    secret_lines: frozenset[str] = frozenset()
    """The stripped lines that contain one of `secrets`."""
    digest: str = ""


def list_content_lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.removeprefix(BOM).splitlines()) if line]


def compute_digest(content_lines: list[str]) -> str:
    return hashlib.sha256("\n".join(content_lines).encode(errors="replace")).hexdigest()


def parse_private_keys(text: str) -> ParsedFile:
    lines = (text[start:end] for block in find_key_blocks(text) for start, end in block.body_lines)
    return ParsedFile(
        frozenset(
            Secret(line, PRIVATE_KEY_NAME) for line in lines if len(line) >= MIN_SECRET_LENGTH
        )
    )


def parse_secrets_file(path: PurePath, text: str) -> ParsedFile:
    file_name, text = path.name.lower(), text.removeprefix(BOM).replace("\r\n", "\n")
    key_secrets = parse_private_keys(text).secrets
    key_lines = {secret.value for secret in key_secrets}
    secrets = {*key_secrets, *_find_positional_secrets(file_name, text)}
    secret_lines: set[str] = set()
    if not file_name.endswith(("netrc", "pgpass")):
        needs_secret_name = ".git" in path.parts or file_name == ".ponder.toml"
        is_mixed = bool(MIXED_CONTENT_FILE.fullmatch(file_name))
        for line, name, value in _list_entries(PUBLIC_DATA.sub("", text)):
            name = name or file_name.strip(".")
            found = {*find_url_secrets(name, value)}
            if value not in key_lines and (not needs_secret_name or SECRET_NAME.search(name)):
                found.update(_classify_value(name, value, is_mixed))
            if found:
                secrets |= found
                secret_lines.add(line)
    lines = list_content_lines(text)
    digest = compute_digest(lines) if lines else ""
    return ParsedFile(frozenset(secrets), frozenset(secret_lines), digest)


def _find_positional_secrets(file_name: str, text: str) -> Iterator[Secret]:
    if file_name.endswith("netrc"):
        for label, value in NETRC_PASSWORD.findall(text):
            for variant in _unquote_value(value):
                yield from create_secrets(label, variant)
    elif file_name.endswith("pgpass"):
        for user, value in PGPASS_PASSWORD.findall(text):
            for variant in {value, re.sub(r"\\(.)", r"\1", value)}:
                yield from create_secrets("password", variant, user)


def _classify_value(name: str, value: str, is_mixed_file: bool) -> Iterator[Secret]:
    if SECRET_NAME.search(name):
        yield from create_secrets(name, remove_auth_scheme(value))
        return
    yield from (Secret(token, name) for token in TOKEN.findall(value) if RANDOM_RUN.search(token))
    is_long_number = value.isdigit() and len(value) > MAX_PORT_DIGITS and not is_mixed_file
    if name == COMMENT or (ORDINARY_VALUE.fullmatch(value) and not is_long_number):
        return
    is_distinctive = " " not in value and len(value) >= (10 if re.search(r"\d", value) else 16)
    if SETTING_NAME.search(name):
        if is_distinctive and not is_mixed_file:
            yield from create_secrets(name, value)
    elif is_distinctive or not is_mixed_file or SECRET_WORD.search(name):
        yield from create_secrets(name, value)
    elif not is_placeholder(value):
        yield from create_labelled_secrets(name, value)


def _list_entries(text: str) -> Iterator[tuple[str, str, str]]:
    """Each value with its stripped line and its name."""
    name, closing_quote, block_indent = "", "", None
    for raw_line in text.split("\n"):
        line, indent = raw_line.strip(), len(raw_line) - len(raw_line.lstrip())
        if not line:
            continue
        if closing_quote or (block_indent is not None and indent > block_indent):
            content, is_closed, _ = line.partition(closing_quote or "\n")
            closing_quote = "" if is_closed else closing_quote
            yield line, name, content.rstrip("\\ ")
        else:
            block_indent = None
        # A block's lines are parsed again: it may embed another file, or lack its closing quote.
        comment = COMMENT_PREFIX.match(line)
        content = line[comment.end() :] if comment else line
        assignment = ASSIGNMENT.fullmatch(content)
        is_in_block = bool(closing_quote) or block_indent is not None
        if comment and not (assignment and _is_disabled_entry(assignment)):
            yield line, COMMENT, content
            continue
        if assignment and assignment[2] != "=":
            line_name, value = assignment.groups()
        elif is_in_block or re.fullmatch(r"\[+\w[^\]]*\]+", line):
            yield line, COMMENT, line
            continue
        else:  # A list item or a continuation belongs to the last name.
            line_name = name if indent or line.startswith("- ") else ""
            value = content.removeprefix("- ")
        block = BLOCK_START.match(value)
        if not is_in_block and not comment:
            name = line_name
            if block and not block.lastindex:
                block_indent = indent
                continue
            if block and (delimiter := block[1] or block[2]) not in value[block.end() :]:
                closing_quote = delimiter
        for item_name, item in _split_value(line_name, value) if value[:2] != "<<" else ():
            yield line, item_name, item


def _is_disabled_entry(assignment: re.Match[str]) -> bool:
    """Whether a comment is `NAME=value`, and not prose such as `Note: rotate this`."""
    value = assignment[2].partition(" #")[0].strip()
    return " " not in value or bool(QUOTED_VALUE.fullmatch(value))


def _split_value(name: str, value: str) -> Iterator[tuple[str, str]]:
    """The scalars in `value`, which may be quoted, commented or an inline collection."""
    value = re.sub(r"^[!&][\w!]+ +", "", value)  # A YAML tag or anchor.
    quoted = QUOTED_VALUE.match(value)
    if value.startswith(('"""', "'''", "`")) or (value.startswith(('"', "'")) and not quoted):
        yield name, value.strip("\"'`\\ ")
    elif quoted or value.startswith(("[", "{")):
        for item_name, item in INLINE_ITEM.findall(value):
            if item.startswith("#"):
                break
            name = item_name or name
            for variant in _unquote_value(item):
                if variant.startswith('{"'):
                    yield from _split_value(name, variant)  # JSON in a string.
                else:
                    yield name, variant
    else:
        content, _, comment = value.partition(" #")
        yield name, content.strip().removesuffix(",")
        yield COMMENT, comment
        if re.search(r"\w \w+=", content):  # Several assignments on one line.
            first, *others = INLINE_ITEM.findall(content)
            for item_name, item in ((name, first[1]), *(pair for pair in others if pair[0])):
                yield from ((item_name, variant) for variant in _unquote_value(item))


def _unquote_value(value: str) -> set[str]:
    """Each line of `value`, both as a literal and with its escapes decoded."""
    if not value.startswith(('"', "'")):
        return {value}
    literal = value[1:-1]
    decoded = literal.replace("''", "'")
    if value.startswith('"'):
        with suppress(ValueError):
            decoded = json.loads(value, strict=False)
    return {line.strip() for line in (*literal.split("\\n"), *decoded.splitlines())}
