"""Tool calls, as chat messages and data sets write them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eval_platform.judges.fields import decoded
from eval_platform.metrics.protocol import MetricError, listed

_ARGUMENT_KEYS = ("arguments", "kwargs", "args", "input")
_ERROR_REPLY = re.compile(r"\s*error\b", re.IGNORECASE)


@dataclass
class Call:
    name: str
    arguments: Any = None
    """An object; the raw text if it is not one; None where an expected call leaves them open."""
    has_failed: bool = False

    def satisfies(self, expected: "Call") -> bool:
        return self.name == expected.name and expected.arguments in (None, self.arguments)


def calls_made(messages: Any) -> list[Call]:
    calls: list[Call] = []
    # Ids are not always unique in a conversation, so a reply belongs to the oldest unanswered call with its id.
    waiting: list[tuple[Any, Call]] = []
    for message in listed(messages, "messages"):
        if not isinstance(message, Mapping):
            raise MetricError("`messages` must be a list of objects with a `role`")
        if message.get("role") == "assistant":
            waiting = []
            for written in listed(message.get("tool_calls") or [], "tool_calls"):
                calls.append(call := read_call(written))
                call.arguments = {} if call.arguments is None else call.arguments
                waiting.append((written.get("id") if isinstance(written, Mapping) else None, call))
        elif message.get("role") == "tool" and waiting:
            ids = [call_id for call_id, _ in waiting]
            _, call = waiting.pop(ids.index(message.get("tool_call_id")) if message.get("tool_call_id") in ids else 0)
            is_error = message.get("error") or message.get("is_error")
            call.has_failed = bool(is_error or _ERROR_REPLY.match(str(message.get("content") or "")))
    return calls


def read_call(written: Any) -> Call:
    """A name, `{name, arguments}`, OpenAI's `{function: {name, arguments}}` or Inspect's `{function, arguments}`."""
    if isinstance(written, str):
        return Call(written)
    if isinstance(written, Mapping) and isinstance(written.get("function"), Mapping):
        written = written["function"]
    name = written.get("name") or written.get("function") if isinstance(written, Mapping) else None
    if not isinstance(name, str):
        raise MetricError(f"a tool call has no name: {json.dumps(written, default=str)[:60]}")
    return Call(name, next((decoded(written[key]) for key in _ARGUMENT_KEYS if key in written), None))


def tool_schemas(tools: Any) -> dict[str, Any]:
    """The JSON Schema of each tool's arguments, or None where only its name is given."""
    schemas = {}
    for tool in listed(tools, "tools"):
        inner = tool.get("function", tool) if isinstance(tool, Mapping) else None
        schemas[read_call(tool).name] = inner.get("parameters") if isinstance(inner, Mapping) else None
    return schemas


def is_invalid(call: Call, schemas: Mapping[str, Any] | None) -> bool:
    if call.has_failed or not isinstance(call.arguments, Mapping):
        return True
    if schemas is None or not schemas.get(call.name):
        return schemas is not None and call.name not in schemas
    from jsonschema import Draft202012Validator
    from referencing import Registry

    try:
        # An empty registry keeps a `$ref` in the data from being fetched.
        return not Draft202012Validator(schemas[call.name], registry=Registry()).is_valid(call.arguments)
    except Exception as error:  # A malformed schema fails in many ways.
        raise MetricError(f"the schema of the tool '{call.name}' cannot be used: {str(error)[:80]}") from error


def count_satisfied(made: Sequence[Call], expected: Sequence[Call]) -> int:
    """How many expected calls were made, in any order. Each call satisfies at most one."""
    unused = list(made)
    for wanted in sorted(expected, key=lambda call: call.arguments is None):
        if match := next((call for call in unused if call.satisfies(wanted)), None):
            unused.remove(match)
    return len(made) - len(unused)
