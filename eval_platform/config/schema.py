"""The JSON Schema of `evals.yaml`, for editors."""

import json

from eval_platform.config.model import Config


def schema_text() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}
    return json.dumps(schema | {"title": "evals.yaml"}, indent=1, ensure_ascii=False) + "\n"
