"""An item's other fields, which a CSV holds as text."""

import json
import math
from typing import Any


def decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return None if value == "" or (isinstance(value, float) and math.isnan(value)) else value
