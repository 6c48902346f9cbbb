"""One chat call, with the patience that shared endpoints need."""

import os
import random
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import openai

from eval_platform.config.judging import JudgeModel
from eval_platform.errors import UserError

FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 120.0
# After this many failed calls in a row the endpoint counts as down, and the rest wait for the next build.
FAILURES_WHEN_DOWN = 8
_WORTH_RETRYING = (408, 409, 429)


class CallError(Exception):
    """A call that gave no reply."""


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    input_tokens: int | None
    output_tokens: int | None


class Endpoint:
    def __init__(self, settings: JudgeModel) -> None:
        self._settings = settings
        self._key = os.environ.get(settings.api_key_env, "") if settings.api_key_env else ""
        if settings.api_key_env and not self._key:
            raise UserError(f"judge_model.api_key_env: the environment variable {settings.api_key_env} is not set.")
        # A key is always passed, so that OPENAI_API_KEY never goes to an endpoint that it was not meant for.
        self._client = openai.OpenAI(
            base_url=settings.base_url, api_key=self._key or "none", timeout=settings.timeout_s, max_retries=0
        )
        self._lock = threading.Lock()
        self._quiet_until = 0.0
        self._failures = 0
        self._last_error = ""
        self._length_parameter = "max_tokens"

    def complete(self, request: Mapping[str, Any]) -> Completion:
        if self._failures >= FAILURES_WHEN_DOWN:
            raise CallError(f"not sent, since the calls before it failed: {self._last_error}")
        for attempt in range(self._settings.retries + 1):
            while (pause := self._quiet_until - time.monotonic()) > 0:
                time.sleep(pause)
            wait = min(FIRST_WAIT_S * 2**attempt, LONGEST_WAIT_S / 2) * random.uniform(1, 1.5)
            try:
                completion = self._send(request)
            except openai.APIStatusError as error:
                self._last_error = f"HTTP {error.status_code}: {self._without_key(error.message)[:300]}"
                if error.status_code in (400, 413, 422):
                    # The fault lies in this request, for example its length, and says nothing of the others.
                    raise CallError(self._last_error) from None
                asked = _retry_after(error.response.headers)
                if (error.status_code < 500 and error.status_code not in _WORTH_RETRYING) or asked > LONGEST_WAIT_S:
                    break
                if asked or error.status_code == 429:
                    with self._lock:
                        self._quiet_until = max(self._quiet_until, time.monotonic() + (asked or wait))
                    continue
            except openai.APITimeoutError:
                self._last_error = f"no reply within {self._settings.timeout_s:g} s"
            except openai.APIConnectionError:
                self._last_error = f"cannot connect to {self._settings.base_url}"
            except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
                self._last_error = "the endpoint's response is not a chat completion"
            else:
                self._failures = 0
                return completion
            if attempt < self._settings.retries:
                time.sleep(wait)
        with self._lock:
            self._failures += 1
        raise CallError(self._last_error)

    def _send(self, request: Mapping[str, Any]) -> Completion:
        parameter = self._length_parameter
        try:
            response = self._client.chat.completions.create(**{**request, parameter: self._settings.max_tokens})
        except openai.BadRequestError as error:
            # Some servers know only the old name of this parameter, and some models only the new.
            if parameter != "max_tokens" or "max_completion_tokens" not in error.message:
                raise
            self._length_parameter = "max_completion_tokens"
            return self._send(request)
        usage = response.usage
        text = (response.choices[0].message.content or "").encode(errors="replace").decode()
        return Completion(self._without_key(text), usage and usage.prompt_tokens, usage and usage.completion_tokens)

    def _without_key(self, text: str) -> str:
        # Local servers take placeholders such as "x", which would match ordinary text.
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks us to wait, or 0."""
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        value = headers.get("retry-after", "0")
        if value.replace(".", "").isdigit():
            return float(value)
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return 0.0
