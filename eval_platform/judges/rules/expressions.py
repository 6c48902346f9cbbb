"""The value of a LaTeX or plain-text expression, worked out by our own parser: nothing is run as code.

Two expressions are taken to be the same if they agree to 100 digits at several arbitrary values of their variables.
"""

import hashlib
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from mpmath import MPContext

from eval_platform.judges.rules.text import listed

_MP = MPContext()
_MP.dps = 120
_DEEPEST = 40
_LARGEST_ARGUMENT = 10**6
N_POINTS = 3

Value = Any
"""A real or complex number of mpmath."""


class UnreadableError(ValueError):
    """Not an expression that this parser knows, or one too large to work out."""


class Expression(NamedTuple):
    values: tuple[Value, ...]
    """At each of the sample points."""
    variables: frozenset[str]


_FUNCTIONS: dict[str, Callable[[Value], Value]] = {
    **{name: getattr(_MP, name) for name in listed("sin cos tan cot sec csc sinh cosh tanh exp ln")},
    **{f"arc{name}": getattr(_MP, f"a{name}") for name in ("sin", "cos", "tan", "cot")},
    "log": _MP.ln,
    "lg": _MP.log10,
    "abs": abs,
}
_GREEK = listed("alpha beta gamma delta epsilon varepsilon theta lambda mu rho sigma tau phi varphi omega ell")
_NAMES = "|".join(sorted([*_FUNCTIONS, *_GREEK, "sqrt", "pi"], key=len, reverse=True))
_TOKEN = re.compile(rf"\d+\.?\d*|\.\d+|\\[A-Za-z]+|{_NAMES}|\S")
_BRACKETS = {"(": ")", "{": "}", "[": "]", "lfloor": "rfloor", "lceil": "rceil", "|": "|"}
_AROUND: dict[str, Callable[[Value], Value]] = {"lfloor": _MP.floor, "lceil": _MP.ceil, "|": abs}
_STARTS = {*_FUNCTIONS, *_GREEK, *_BRACKETS, "frac", "sqrt", "binom", "pi", "infty"}


@lru_cache(maxsize=4096)
def evaluate(text: str) -> Expression:
    if re.search(r"[A-Za-z]{5,}", re.sub(rf"\\[A-Za-z]+|{_NAMES}", " ", text)):
        raise UnreadableError("words")
    tokens = [token.removeprefix("\\") or token for token in _TOKEN.findall(text)]
    try:
        first = _Parser(tokens, 0)
        values = [first.whole()]
        values += [_Parser(tokens, point).whole() if first.variables else values[0] for point in range(1, N_POINTS)]
    except (ArithmeticError, TypeError, ValueError) as error:
        raise UnreadableError(str(error)) from error
    return Expression(tuple(values), frozenset(first.variables))


def are_close(one: Value, other: Value) -> bool:
    if one == other:
        return True
    if not (_MP.isfinite(one) and _MP.isfinite(other)):
        return False
    if not one or not other:
        return bool(abs(one - other) < _MP.mpf(10) ** -110)
    return bool(abs(one - other) <= abs(other) * _MP.mpf(10) ** -100)


def _bounded(value: Value) -> Value:
    if abs(value) > _LARGEST_ARGUMENT:
        raise UnreadableError("too large")
    return value


def _power(base: Value, exponent: Value) -> Value:
    if base and _MP.isfinite(base) and abs(_MP.mag(base)) * abs(_bounded(exponent)) > 10**8:
        raise UnreadableError("too large")
    return _MP.power(base, exponent)


class _Parser:
    """Recursive descent that computes as it reads."""

    def __init__(self, tokens: list[str], point: int) -> None:
        self.tokens, self.point = tokens[::-1], point
        self.variables: set[str] = set()
        self.depth = self.open_bars = 0

    def whole(self) -> Value:
        value = self.sum()
        if self.tokens or _MP.isnan(value):
            raise UnreadableError("not one expression")
        return value

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self, *expected: str) -> str:
        return self.tokens.pop() if self.peek() in expected else ""

    def sum(self) -> Value:
        value = self.product()
        while sign := self.take("+", "-"):
            value += self.product() if sign == "+" else -self.product()
        return value

    def product(self) -> Value:
        value = self.signed(self.juxtaposed)
        while operator := self.take("*", "/", ":"):
            operand = self.signed(self.juxtaposed)
            value = value * operand if operator == "*" else value / operand
        return value

    def signed(self, read: Callable[[], Value]) -> Value:
        factor = 1
        while sign := self.take("+", "-"):
            factor = -factor if sign == "-" else factor
        return factor * read()

    def juxtaposed(self, *, is_argument: bool = False) -> Value:
        """Factors side by side, as in `2\\pi r`. They bind more tightly than `/`."""
        was_number = self.peek()[:1].isdigit()
        value = self.power()
        while self.starts_factor() and not (is_argument and self.peek() in _FUNCTIONS):
            if was_number and self.peek()[0].isdigit():
                raise UnreadableError("two numbers side by side")
            was_number = False
            value *= self.power()
        return value

    def starts_factor(self) -> bool:
        token = self.peek()
        if token == "|":
            return not self.open_bars
        return token in _STARTS or token[:1].isdigit() or (len(token) == 1 and token.isascii() and token.isalpha())

    def power(self) -> Value:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise UnreadableError("too deeply nested")
        value = self.atom()
        while operator := self.take("!", "^", "%", "°"):
            if operator == "^":
                value = _power(value, self.signed(self.power))
            elif operator == "!":
                value = (_MP.fac2 if self.take("!") else _MP.factorial)(_bounded(value))
            else:
                value = value / 100 if operator == "%" else value * _MP.pi / 180
        self.depth -= 1
        return value

    def argument(self) -> Value:
        """A command's argument: a group, or one character as in `\\frac12`."""
        if self.peek().isdigit() and len(self.peek()) > 1:
            digits = self.tokens.pop()
            self.tokens += [digits[1:], digits[0]]
        return self.nested_atom()

    def nested_atom(self) -> Value:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise UnreadableError("too deeply nested")
        value = self.atom()
        self.depth -= 1
        return value

    def atom(self) -> Value:
        if not self.tokens:
            raise UnreadableError("it ends early")
        token = self.tokens.pop()
        if token[-1].isdigit() or token[0].isdigit():
            return _MP.mpf(token)
        if token in _BRACKETS:
            return self.bracketed(token)
        if token == "frac":
            return self.argument() / self.argument()
        if token == "binom":
            return _MP.binomial(_bounded(self.argument()), _bounded(self.argument()))
        if token == "sqrt":
            degree = self.nested_atom() if self.peek() == "[" else 2
            radicand = self.nested_atom()
            is_odd_root = _MP.im(radicand) == 0 and _MP.re(radicand) < 0 and degree % 2 == 1
            return -_power(-radicand, 1 / degree) if is_odd_root else _power(radicand, 1 / _MP.mpf(degree))
        if token in _FUNCTIONS:
            return self.function(token)
        if token in ("pi", "infty"):
            return +_MP.pi if token == "pi" else _MP.inf
        if token in _GREEK or (len(token) == 1 and token.isascii() and token.isalpha()):
            return self.variable(token)
        raise UnreadableError(token)

    def bracketed(self, opening: str) -> Value:
        outer_bars, self.open_bars = self.open_bars, int(opening == "|")
        value = self.sum()
        if not self.take(_BRACKETS[opening]):
            raise UnreadableError("a bracket is not closed")
        self.open_bars = outer_bars
        return _AROUND[opening](value) if opening in _AROUND else value

    def function(self, name: str) -> Value:
        base = self.argument() if name == "log" and self.take("_") else None
        exponent = self.signed(self.argument) if self.take("^") else 1
        if exponent == -1 and f"arc{name}" in _FUNCTIONS:
            name, exponent = f"arc{name}", 1
        operand = self.nested_atom() if self.peek() == "(" else self.juxtaposed(is_argument=True)
        value = _FUNCTIONS[name](operand if name in ("ln", "log", "lg", "abs") else _bounded(operand))
        return _power(value if base is None else value / _MP.ln(base), exponent)

    def variable(self, name: str) -> Value:
        if self.take("_"):
            if self.take("{"):
                while self.tokens and not self.take("}"):
                    name += f"_{self.tokens.pop()}"
            elif self.tokens:
                name += f"_{self.tokens.pop()}"
        elif name in ("e", "i"):
            return +_MP.e if name == "e" else _MP.j
        self.variables.add(name)
        return _sample(name, self.point)


@lru_cache(maxsize=1024)
def _sample(name: str, point: int) -> Value:
    """A small, a large and a negative value, so that |x| differs from x and steps show."""
    share = int.from_bytes(hashlib.sha256(f"{name}:{point}".encode()).digest()[:6]) / 2**48
    return _MP.mpf((0.3 + share, 40 + 60 * share, -0.3 - 2 * share)[point])
