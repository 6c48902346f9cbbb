"""Removes credentials from the configuration in a log, and leaves questions and answers as they are."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from types import GenericAlias
from typing import Any

import msgspec

from eval_platform.readers import limits, log_json

REDACTED = "REDACTED"
# A shorter secret ("EMPTY", "test") may well be an ordinary word elsewhere in the file.
_MIN_ECHO_CHARS = 12
_SCAN_BYTES = 4 * limits.MIB

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r"\w*(secret|password|passwd|passphrase|apikey|apitoken|authtoken|accesstoken)s?|pwd|auth|authorization"
    r"|bearer|cookies?|credentials?"
)
_SECRET_KEY_KIND = re.compile(r"api|access|secret|private|subscription|license|account|auth|app|client|master|signing")
_VOCABULARY_TOKEN_KIND = re.compile(r"eos|bos|eot|pad|unk|sep|cls|mask|stop|start|end|image|special|prefix|per|first")
_NOT_A_SECRET = re.compile(rf"|true|false|none|null|<.*>|\[\w+\]|{REDACTED}", re.IGNORECASE)
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.+/=-]{20,}")
_KNOWN_SHAPES = re.compile(
    r"(?<![\w-])(?P<secret>(?:sk|xai|pplx|nvapi)-(?=[\w-]{0,200}\d)[\w-]{20,}|(?:hf|gsk|gh[pousr]|r8)_[A-Za-z0-9]{30,}"
    r"|github_pat_\w{30,}|AIza[\w-]{30,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})"
)
_SECRETS_IN_TEXT = (
    re.compile(r"://(?P<secret>[^/\s\"'?#,]{1,2000})@"),
    re.compile(r"[?&](?:key|sig|signature|code|x-amz-signature)=(?P<secret>[^&\s,\"'#]+)", re.IGNORECASE),
    re.compile(r"\b(?:Bearer|Basic) +(?P<secret>(?![a-z]+\b)(?![A-Z][a-z]+\b)[\w.~+/=-]{8,})"),
    _KNOWN_SHAPES,
)
# name=value, 'name': 'value', Name: value and --name value, as in model_args, printed dicts, headers and commands.
_NAME = re.compile(r"(?<![\w-])(?:--(?P<flag>[\w-]{1,80}+)[ =]|(?P<name>[\w-]{1,80}+)\\?[\"']? ?[=:] ?)")
_VALUE = re.compile(r"""\\?"([^"\\]*)|'([^']*)|((?:(?:Bearer|Basic|Token) )?[^\s,&"'{}\[\]]+)""")
# Whatever the rules above can find shows one of these in lower-case JSON. Most rows show none, and are not parsed.
_HINTS = (b"key", b"secret", b"passw", b"passph", b"pwd", b"auth", b"bearer", b"basic ", b"cookie", b"credential", b"@")
_HINTS_BY_PATTERN = tuple(
    re.compile(pattern)
    for pattern in (
        rb"token(?![a-z])",
        rb"sig(?:nature)?=",
        rb"code=",
        rb"-(?:(?<=sk-)|(?<=xai-)|(?<=pplx-)|(?<=nvapi-))",
        rb"_(?:(?<=hf_)|(?<=gsk_)|(?<=gh._)|(?<=r8_)|(?<=_pat_))",
        rb"a(?:iza|[ks]ia)",
        rb"eyj",
    )
)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name[-100:]))


def is_secret(name: str, value: str) -> bool:
    """Whether a setting holds a credential: `api_key` and `HF_TOKEN` do; `max_tokens` and `group_key` do not."""
    if not (words := _words(name)):
        return False
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    if last in ("key", "keys"):
        by_name = bool(_SECRET_KEY_KIND.fullmatch(before) or name.isupper() or _RANDOM_LOOKING.fullmatch(value))
    elif last == "token":
        by_name = not _VOCABULARY_TOKEN_KIND.fullmatch(before)
    else:
        by_name = bool(_SECRET_WORD.fullmatch(last))
    return by_name and not _NOT_A_SECRET.fullmatch(value)


def may_hold_secret(data: bytes) -> bool:
    lowered = data.lower()
    return any(map(lowered.__contains__, _HINTS)) or any(hint.search(lowered) for hint in _HINTS_BY_PATTERN)


@dataclass
class Redactor:
    """Replaces credentials, and remembers them so that their echoes (in an error message, say) can go too."""

    secrets: set[str] = field(default_factory=set)
    n_replaced: int = 0

    def config(self, value: Any, name: str = "") -> Any:
        """A copy of `value`, all of which is configuration, without credentials."""
        if isinstance(value, str):
            return self._found(value) if is_secret(name, value) else self.text(value)
        if isinstance(value, list):
            return [self.config(item, name) for item in value]
        if isinstance(value, dict):
            holds_only_secrets = _words(name)[-1:] in (("secrets",), ("cookies",), ("credentials",))
            return {key: self.config(item, name if holds_only_secrets else key) for key, item in value.items()}
        return value

    def text(self, text: str) -> str:
        pieces, copied = [], 0
        for match in _NAME.finditer(text):
            name = match["flag"] or match["name"]
            if match.start() < copied or not (is_secret(name, "x") or _words(name)[-1:] == ("key",)):
                continue
            if not (value := _VALUE.match(text, match.end())):
                continue
            start, end = value.span(value.lastindex or 0)
            # In prose ("the password: say it twice") a colon introduces no credential.
            is_prose = value.lastindex == 3 and match[0].endswith(": ") and value[3].isalpha()
            if not is_prose and is_secret(name, text[start:end]):
                pieces += [text[copied:start], self._found(text[start:end])]
                copied = end
        text = "".join(pieces) + text[copied:]
        for pattern in _SECRETS_IN_TEXT:
            text = pattern.sub(self._replace_group, text)
        return text

    def at(self, value: Any, paths: Sequence[str]) -> Any:
        """`value` with `config` applied at each dotted path, where `*` stands for every key or element."""
        for path in paths:
            value = self._at(value, path.split("."), "")
        return value

    def without_echoes(self, json_text: bytes) -> bytes:
        for secret in sorted(self.secrets, key=lambda secret: (-len(secret), secret)):
            if len(secret) >= _MIN_ECHO_CHARS and not secret.isdigit() and not secret.replace("_", "").isalpha():
                for spelling in (json.dumps(secret), json.dumps(secret, ensure_ascii=False)):
                    json_text = json_text.replace(spelling[1:-1].encode(), REDACTED.encode())
        return json_text

    def _at(self, value: Any, steps: Sequence[str], name: str) -> Any:
        if not steps:
            return self.config(value, name)
        step, rest = steps[0], steps[1:]
        if isinstance(value, list) and step == "*":
            return [self._at(item, rest, name) for item in value]
        if isinstance(value, dict) and step == "*":
            return {key: self._at(item, rest, key) for key, item in value.items()}
        if isinstance(value, dict) and step in value:
            return {**value, step: self._at(value[step], rest, step)}
        return value

    def _found(self, secret: str) -> str:
        self.n_replaced += 1
        self.secrets.add(re.sub(r"^(Bearer|Basic|Token) +", "", secret))
        return REDACTED

    def _replace_group(self, match: re.Match[str]) -> str:
        if match["secret"] in (REDACTED, "git"):
            return match[0]
        start, end = (position - match.start() for position in match.span("secret"))
        return match[0][:start] + self._found(match["secret"]) + match[0][end:]


class ConfigParts:
    """Cuts JSON down to what lies at some dotted paths, without building the rest. `*` stands for a list's elements."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._decoder = msgspec.json.Decoder(_outline([path.split(".") for path in paths]))

    def of(self, data: bytes) -> bytes:
        """All of `data` where it has another shape."""
        try:
            return msgspec.json.encode(self._decoder.decode(data))
        except (ValueError, RecursionError):
            return data


def _outline(paths: list[list[str]]) -> Any:
    if [] in paths:
        return Any
    below = {name: _outline([steps[1:] for steps in paths if steps[0] == name]) for name, *_ in paths}
    if "*" in below:
        return GenericAlias(list, below["*"]) | None
    return (
        msgspec.defstruct("Outline", [(*field, None) for field in below.items()], omit_defaults=True, gc=False) | None
    )


def to_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()


def redact_lines(source: Path, target: Path, paths: Sequence[str]) -> bool:
    """`Reader.redact` for a file with a JSON value per line; `paths` lead to the configuration in each."""
    redactor = Redactor()
    for number, line in limits.read_lines(source):
        if may_hold_secret(line):
            redactor.at(log_json.parse(line, source, number), paths)
    if not redactor.secrets:
        return False
    with target.open("wb") as file:
        for _, row in log_json.lines(source):
            file.write(redactor.without_echoes(to_json(redactor.at(row, paths))) + b"\n")
    return True


def redact_document(source: Path, target: Path, paths: Sequence[str]) -> bool:
    """`Reader.redact` for one JSON document of any size; `paths` lead to the configuration in it."""
    if not any(may_hold_secret(chunk) for chunk in _overlapping_chunks(source)):
        return False
    redactor, steps = Redactor(), [path.split(".") for path in paths]
    with log_json.open_cursor(source) as cursor:
        for _ in _redacted_pieces(cursor, redactor, steps):
            pass
        cursor.expect_end()
    if not redactor.secrets:
        return False
    with log_json.open_cursor(source) as cursor, target.open("wb") as file:
        for piece in _redacted_pieces(cursor, redactor, steps):
            file.write(piece if isinstance(piece, bytes) else redactor.without_echoes(to_json(piece)))
    return True


def _overlapping_chunks(path: Path) -> Iterator[bytes]:
    with limits.open_bytes(path) as file:
        tail = b""
        while chunk := file.read(_SCAN_BYTES):
            yield tail + chunk
            tail = chunk[-32:]


def _redacted_pieces(
    cursor: log_json.Cursor, redactor: Redactor, paths: list[list[str]], name: str = "", levels: int = 3
) -> Iterator[Any]:
    """Punctuation as bytes, and between it the redacted values. A list's elements are taken whole."""
    sign = cursor.peek()
    if not levels or sign not in ("{", "[") or (sign == "{" and [] in paths):
        value = cursor.value()
        for steps in paths:
            value = redactor._at(value, steps, name)
        yield value
        return
    yield sign.encode()
    for index, key in enumerate(cursor.keys() if sign == "{" else cursor.positions()):
        yield (b",\n" if index else b"") + (b"" if key is None else to_json(key) + b": ")
        below = [steps[1:] for steps in paths if not steps or steps[0] in ("*", key)]
        yield from _redacted_pieces(cursor, redactor, below, key or name, 0 if key is None else levels - 1)
    yield b"}" if sign == "{" else b"]"
