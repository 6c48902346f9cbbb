"""The answer in an output that is a JSON object."""

import json
import re

_OBJECT = re.compile(r"(?:\A|```(?:json)?|\n)\s{0,4}(\{\s{0,20}\".*\})\s{0,4}(?:```)?\Z", re.DOTALL)
# The surest name first.
_ANSWER_KEYS = ("finalanswer", "最终答案", "answer", "correctanswer", "答案", "result", "结果", "choice", "option")
_ANSWER_KEYS_OF_LABELS = ("label", "verdict", "prediction", "sentiment", "category", "class", "标签")


def answer_field(text: str) -> str | None:
    """The answer in the object that the text ends with, as a statement. The other fields are not its answer."""
    found = _OBJECT.search(text) if text.endswith(("}", "```")) and text.count('"') < 200 else None
    if not found:
        return None
    try:
        fields = {re.sub(r"[ _-]", "", key.lower()): value for key, value in _parsed(found[1]).items()}
    except (ValueError, RecursionError):
        return None
    value = next((fields[key] for key in (*_ANSWER_KEYS, *_ANSWER_KEYS_OF_LABELS) if key in fields), None)
    if value is None or isinstance(value, dict):
        return None
    return f"Answer: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"


def _parsed(text: str) -> dict[str, object]:
    # Models leave LaTeX unescaped, and JSON would read `\frac` as a form feed.
    escaped = re.sub(r'(\\[\\"]|\\u[\da-fA-F]{4}|\\n(?![a-z]))|\\', lambda found: found[1] or "\\\\", text)
    return dict(json.loads(escaped, strict=False))
