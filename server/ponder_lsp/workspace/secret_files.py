"""Files that hold secrets by their nature. No model sees one without the user's approval."""

import fnmatch
import re
from pathlib import PurePath

NAMES = (
    *(".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".dev.vars", ".ponder.toml"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *(".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials"),
    *("credentials", "credentials.json", "credentials.toml", "client_secret*.json"),
    *("service-account*.json", "service_account*.json", "*.tfstate", "*.tfvars", "kubeconfig"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", ".secrets"),
)
FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".kube", ".git"})
"""`.git` too: its config can hold a token in a remote's URL."""
SAMPLES = (".example", ".sample", ".template", ".dist", ".pub")

_NAME = re.compile("|".join(map(fnmatch.translate, NAMES)))


def is_secret_name(name: str) -> bool:
    name = name.lower()
    return bool(_NAME.match(name)) and not name.endswith(SAMPLES)


def is_secret(path: PurePath) -> bool:
    return is_secret_name(path.name) or any(part.lower() in FOLDERS for part in path.parts)
