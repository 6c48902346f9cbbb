"""A partition per system."""

import re

import dagster as dg

from eval_platform.hashing import digest
from eval_platform.pipeline.plan import Plan

NAME = "systems"
systems = dg.DynamicPartitionsDefinition(name=NAME)
# Dagster writes ranges with dots and lists with commas and brackets.
_RESERVED = re.compile(r"\.\.\.|[\x00-\x1f,\[\]|]")


def partition_key(system: str) -> str:
    plain = _RESERVED.sub("_", system)
    return system if plain == system else f"{plain}-{digest(system)[:6]}"


def sync_partitions(instance: dg.DagsterInstance, plan: Plan) -> None:
    """Add the plan's new systems, and drop those whose runs were all withdrawn."""
    known, wanted = set(instance.get_dynamic_partitions(NAME)), [partition_key(system) for system in plan.systems]
    if new := [key for key in wanted if key not in known]:
        instance.add_dynamic_partitions(NAME, new)
    withdrawn = {partition_key(run.system) for run in plan.runs} - set(wanted)
    for key in withdrawn & known:
        instance.delete_dynamic_partition(NAME, key)


def selected_systems(context: dg.AssetExecutionContext, plan: Plan) -> list[str]:
    keys = set(context.partition_keys)
    return [system for system in plan.systems if partition_key(system) in keys]
