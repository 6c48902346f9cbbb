"""Blocks as HTML, within a budget of bytes."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from eval_platform.report.blocks import Beside, Block, Cell, Details, Span, Stack, Switch
from eval_platform.report.scales import finite

FOLDER = Path(__file__).parent
FONT = "inter.woff2"
STYLES = ("page.css", "tables.css", "charts.css", "items.css")
SCRIPTS = ("dom.js", "charts.js", "tables.js", "switches.js", "items.js", "main.js")


def _without_blanks(value: Any) -> dict[str, Any]:
    if not is_dataclass(value) or isinstance(value, type):
        raise TypeError(f"{type(value).__name__} cannot be embedded")
    return asdict(value, dict_factory=lambda fields: {name: v for name, v in fields if v is not None and v != ""})


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_without_blanks, allow_nan=False)


def script_data(value: Any) -> Markup:
    """JSON that cannot end its `script` element, or open a comment in it."""
    return Markup(compact_json(value).replace("<", "\\u003c"))


def _with_code(text: str) -> Markup:
    """Advice names keys and commands between backticks, as it does in a terminal."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(json=compact_json, script_data=script_data, with_code=_with_code)
    templates.tests.update(
        cell=lambda value: isinstance(value, Cell),
        span=lambda value: isinstance(value, Span),
        stack=lambda value: isinstance(value, Stack),
        finite=lambda value: bool(finite([value])),
    )
    return templates


def _fill(template: str, **values: Any) -> Markup:
    return Markup(_templates().get_template(f"{template}.html").render(values))


def size_of(text: str) -> int:
    return len(text.encode())


def render_blocks(blocks: Iterable[Block], budget: int) -> Markup:
    parts = []
    for block in blocks:
        if isinstance(block, Switch):
            html = _render_switch(block, budget)
        elif isinstance(block, Beside | Details):
            html = _fill(type(block).__name__.lower(), block=block, content=render_blocks(block.blocks, budget))
        else:
            html = _fill(type(block).__name__.lower(), block=block)
        budget -= size_of(html)
        parts.append(html.strip())
    return Markup().join(parts)


def _render_switch(switch: Switch, budget: int) -> Markup:
    """The first view, and as many more as fit. A view may spend half of what is left on switches of its own."""
    views: dict[str, Markup] = {}
    left_out = 0
    for position, (label, view) in enumerate(switch.views.items()):
        remaining = len(switch.views) - position
        if views and budget <= 0:
            left_out = remaining
            break
        if html := render_blocks(view(), budget // (min(remaining, 2) if not views else remaining)):
            views[label] = html
            budget -= size_of(html)
    return _fill("switch", name=switch.name, views=views, left_out=left_out) if views else Markup()


def _bundle(names: Iterable[str]) -> str:
    return "\n".join((FOLDER / "static" / name).read_text(encoding="utf-8") for name in names)


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def render_page(**values: Any) -> str:
    """The whole file. Its policy lets the browser run our one script and style sheet, and fetch nothing."""
    font = base64.b64encode((FOLDER / "static" / FONT).read_bytes()).decode()
    style = _bundle(STYLES).replace(f"url({FONT})", f"url(data:font/woff2;base64,{font})")
    script = f'"use strict";\n{_bundle(SCRIPTS)}'
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; img-src data:; "
        "font-src data:; base-uri 'none'; form-action 'none'"
    )
    return _fill("page", style=Markup(style), script=Markup(script), policy=Markup(policy), **values)
