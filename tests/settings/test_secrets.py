import json
from itertools import pairwise
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder_lsp.settings.private_keys import holds_private_key
from ponder_lsp.settings.secret_values import Secret
from ponder_lsp.settings.secrets import ApprovedText, ReplacementStream, Secrets
from ponder_lsp.workspace.secret_parsing import parse_secrets_file
from tests.tools.test_redaction import KEY_LINES, KEY_TEXT, assert_absent, create_pem

FIRST, SECOND = "correcthorse", "/batterystaple"
FORMATS = [
    (".env", f"\ufeffexport A_KEY = '{FIRST}' # note\r\nPASSWORD_OLD={SECOND} # note\r\n"),
    (".env", f'A_KEY="{FIRST}\n{SECOND}"\n'),
    (".env", f'A_KEY="{FIRST}\\n{SECOND}"\n'),
    (".env", f'# A_KEY={FIRST}\nNAME="unclosed\nB_KEY={SECOND}\n'),
    (".env", f"DB_URL=pg://me:{FIRST}@db/x\nAPI_URL=https://h/?a=1&token={SECOND}\n"),
    (".env", f"""CONFIG='{{"password": "{FIRST}"}}'\nCONNECTION=Server=h;Password={SECOND};\n"""),
    (".envrc", f"export A_KEY={FIRST} B_KEY={SECOND}\n"),
    ("secrets.yaml", f"stripe: {FIRST}\nothers:\n- {SECOND}\n"),
    ("secrets.yaml", f"a: |\n  {FIRST}\n  {SECOND}\nport: 1\n"),
    ("secrets.yaml", f"a: {{b: {FIRST}, c: ['{SECOND}']}}\n"),
    ("secrets.yaml", f"a: &anchor {FIRST}\nb:\n  {SECOND}\n"),
    ("secrets.json", json.dumps({"a": {"b": FIRST}, "c": [SECOND]})),
    ("secrets.json", json.dumps({"a": {"b": FIRST}, "c": [SECOND]}, indent=2)),
    ("secrets.toml", f'[a]\nb = {{ c = "{FIRST}" }}\nd = """\n{SECOND}\n"""\n'),
    ("prod.tfvars", f'db_password = "{FIRST}"\ntoken = <<EOT\n{SECOND}\nEOT\n'),
    (".pypirc", f"[pypi]\npassword: {FIRST}\n[other]\npassword =\n  {SECOND}\n"),
    (".netrc", f'machine h login me password {FIRST}\nmachine i\n  password "{SECOND}"\n'),
    (".pgpass", f"h:5432:*:me:{FIRST}\n*:*:*:you:{SECOND}\n"),
    (".htpasswd", f"me:{FIRST}\nyou:{SECOND}\n"),
    (".git-credentials", f"https://me:{FIRST}@h\nhttps://me:%2F{SECOND[1:]}@i\n"),
    (".git/config", f'[url "https://x:{FIRST}@h/"]\n\textraheader = AUTHORIZATION: basic {SECOND}'),
    ("master.key", f"{FIRST}\n{SECOND}"),
]


def load_secrets(name, text):
    secrets = Secrets()
    secrets.add(parse_secrets_file(PurePath(name), text).secrets)
    return secrets


@pytest.mark.parametrize(("name", "text"), FORMATS)
def test_values_of_each_format_are_redacted_anywhere(name, text):
    assert_absent([FIRST, SECOND], load_secrets(name, text).hide(f"got {FIRST}, {SECOND}."))


def test_short_value_is_redacted_only_after_its_name():
    secrets = load_secrets(".env", "DB_PASS=hunter2\nREDIS_URL=redis://me:s3cr@h\n")
    expected = "DB_PASS: '[hidden DB_PASS]' me:[hidden REDIS_URL]@h hunter2 DB_PASS=hunter22"
    assert secrets.hide("DB_PASS: 'hunter2' me:s3cr@h hunter2 DB_PASS=hunter22") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "API_URL=http://localhost:8080/v1\nLOG_LEVEL=debug\nTOKEN_TTL=3600\nA_KEY=${B}\n"),
        (
            ".env",
            "# Copy this to production\nMODEL=gpt-4o-mini-2024-07-18\nDATA_DIR=/var/lib/app\n",
        ),
        (".envrc", "export A_KEY=\nuse flake\nPATH_add node_modules/.bin\n"),
        (".git/config", '[branch "fix/a1b2c3d4e5f6a7b8"]\n\tmerge = refs/heads/a1b2c3d4e5f6a7b8\n'),
        (
            ".ponder.toml",
            'check = "pytest -q"\n[mcpServers.a]\ndescription = "calendar-tools-v2"\n',
        ),
        ("secrets.yaml", "database:\n  host: localhost\n  port: 5432\n  ssl: true\n"),
        ("chain.pem", create_pem("certificate", "CERTIFICATE")[0]),
    ],
)
def test_ordinary_settings_are_not_redacted(name, text):
    assert load_secrets(name, text).hide(text) == text


@pytest.mark.parametrize(
    "text",
    [
        KEY_TEXT.replace("\n", "\r\n"),
        KEY_TEXT.replace("\n", " "),
        json.dumps({"key": KEY_TEXT}),
        "".join(f"keys/deploy:{n}:{line}\n" for n, line in enumerate(KEY_TEXT.splitlines())),
        "".join(f"-{line}\n" for line in KEY_TEXT.splitlines()),
        "".join(f'    "{line}\\n" +\n' for line in KEY_TEXT.splitlines()),
        KEY_TEXT.replace("-\n", "-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1),
        KEY_TEXT.partition("-----END")[0],
    ],
)
def test_unknown_private_key_block_is_redacted_in_any_layout(text):
    redacted = Secrets().hide(text)
    assert holds_private_key(text) and redacted.count("\n") == text.count("\n")
    assert_absent([line[2:14] for line in KEY_LINES], redacted)


def test_code_that_mentions_a_begin_line_is_not_redacted():
    text = (
        'if line == "-----BEGIN PRIVATE KEY-----":\n    kind = 1\n    return ParsePKCS8PrivateKey\n'
    )
    assert Secrets().hide(text) == text and not holds_private_key(text)


def test_real_key_is_scrubbed_but_path_is_kept():
    secrets = Secrets({"KEY": "inference-box"})
    environment = {"PATH": "/opt/inference-box/bin:/bin", "HEADER": "Bearer inference-box"}
    assert list(secrets.scrub(environment)) == ["PATH"]


def test_approved_text_shows_everything_but_provider_keys():
    secrets = Secrets({"KEY": "sk-made-up-7731"})
    secrets.add([Secret(FIRST, "A")])
    text = ApprovedText(f"{FIRST} sk-made-up-7731")
    assert secrets.hide(secrets.hide([text])) == [f"{FIRST} [hidden KEY]"]
    assert secrets.hide(text, keep_approved=False) == "[hidden A] [hidden KEY]"


def test_second_redaction_keeps_markers_intact():
    secrets = Secrets()
    secrets.add([Secret(FIRST, "DATABASE_PASSWORD"), Secret("DATABASE", "OTHER")])
    assert secrets.hide(secrets.hide(FIRST)) == "[hidden DATABASE_PASSWORD]"


MANY_VALUES = [f"token-{number:04}-{'z' * (number % 7)}!" for number in range(2_000)]
SEGMENTS = [
    *MANY_VALUES[::400],
    "token-0",
    "PIN=",
    "4471",
    " ",
    "\n",
    "-",
    KEY_TEXT,
    "[hidden PIN]",
]
MANY_SECRETS = Secrets()
MANY_SECRETS.add([Secret("4471", "PIN", "PIN"), *(Secret(value, "T") for value in MANY_VALUES)])


@given(st.lists(st.sampled_from(SEGMENTS), max_size=10), st.lists(st.integers(0, 600), max_size=40))
def test_stream_output_is_independent_of_chunk_boundaries(segments, cuts):
    text, stream = "".join(segments), ReplacementStream(MANY_SECRETS)
    chunks = [text[start:end] for start, end in pairwise([0, *sorted(cuts), len(text) + 600])]
    expected = MANY_SECRETS.hide(text)
    assert "".join(map(stream.push, chunks)) + stream.push("", is_last=True) == expected
    assert_absent([*MANY_VALUES[::400], *KEY_LINES], expected)
