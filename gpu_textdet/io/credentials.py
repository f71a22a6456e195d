"""Keeping the credentials in a URL out of records and messages."""

import re
from hashlib import sha256
from urllib.parse import unquote

from gpu_textdet.io.names import is_url

# A secret key may hold a slash, but `host:80/a@2x.png` holds no login. Azure names a container before the @.
_LOGIN = re.compile(r"(?<=://)(?<!abfs://)(?<!abfss://)(?:[^/?]*|[^/:@?\[]*:(?!\d*/)[^@]*)@")
_SIGNING = re.compile(
    r"x-(amz|goog|oss)-.*|sig|signature|expires|policy|key-pair-id|\w*access(key)?id|pass(word|wd)?|pwd"
    r"|s(v|e|t|p|r|s|rt|pr|ip|k[a-z]+)",
    re.IGNORECASE,
)
_MAYBE_SECRET = re.compile(r"token|key|secret|auth|credential|session|jwt|hmac|sig|pass", re.IGNORECASE)
_SIGNED = re.compile(r"(^|&)([\w-]*signature|sig|pass(word|wd)?|pwd)=", re.IGNORECASE)


def public_path(path: str) -> str:
    """The path without a URL's login and signature. A token, which may also name the picture, becomes its digest.

    >>> public_path("https://me:pw@host/a.jpg?size=2&X-Amz-Signature=abc&token=xyz")
    'https://host/a.jpg?size=2&token=~3608bca1e44ea6c4'
    """
    if not is_url(path):
        return path
    address, mark, query = _LOGIN.sub("", path).partition("?")
    if not mark:
        return address
    query, mark, fragment = query.partition("#")
    is_signed = _SIGNED.search(query)
    kept = [_masked(field) for field in query.split("&") if not (is_signed and _SIGNING.fullmatch(field.split("=")[0]))]
    return address + (f"?{'&'.join(kept)}" if kept else "") + mark + fragment


def without_credentials(message: str, url: str) -> str:
    """A storage library's message about `url`, which may quote any part of it."""
    secrets = [part for login in _LOGIN.findall(url) for part in login[:-1].split(":", 1)]
    fields = (field.partition("=") for field in url.partition("?")[2].split("&"))
    secrets += [value for name, _, value in fields if _MAYBE_SECRET.search(name) or name.lower() == "pwd"]
    message = message.replace(url, public_path(url))
    for secret in sorted(filter(None, {*secrets, *map(unquote, secrets)}), key=len, reverse=True):
        message = re.sub(rf"(?<![a-zA-Z0-9]){re.escape(secret)}(?![a-zA-Z0-9])", "***", message)
    return message


def _masked(field: str) -> str:
    name, _, value = field.partition("=")
    if not value or value.startswith("~") or not _MAYBE_SECRET.search(name):
        return field
    return f"{name}=~{sha256(value.encode(errors='replace')).hexdigest()[:16]}"
