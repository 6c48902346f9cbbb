"""Runs gates and keeps their record: on request, and by themselves as part of publishing."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import get_args

from eval_platform.database import Connection, Row
from eval_platform.decisions.card_fields import card_content
from eval_platform.decisions.cards import card_of, write_cards
from eval_platform.decisions.cases import Case, Finding, Role, Terms, contender, open_case, standing_promotion
from eval_platform.decisions.catalog import Catalog
from eval_platform.decisions.deciding import Decision, decide, inputs_of
from eval_platform.decisions.quality_rules import Ruling
from eval_platform.decisions.validity import stale, unfrozen
from eval_platform.errors import UserError
from eval_platform.hashing import digest
from eval_platform.pipeline.outputs import refresh_records
from eval_platform.pipeline.plan import Plan, make_plan
from eval_platform.project import Project
from eval_platform.store.decisions import Entry, Record, read_record
from eval_platform.store.files import write_atomically
from eval_platform.warehouse.reading import follow_move, open_warehouse
from eval_platform.warehouse.records import read_rechecks, rechecks_file


@dataclass(frozen=True)
class Override:
    by: str
    reason: str


@dataclass(frozen=True)
class Outcome:
    decision: Row
    """As in the JSON card. `decision_id` and `card` are None where there was nothing to record."""
    card: Path | None = None
    refusal: str | None = None
    """Why a promotion or override that was asked for was not made."""


def run_gate(
    project: Project, name: str, candidate: str, *, promote: bool = False, override: Override | None = None
) -> Outcome:
    """Decide and record. Asking again with the same inputs gives the recorded decision, and adds nothing."""
    if override and not (override.by.strip() and override.reason.strip()):
        raise UserError("An override needs a name and a reason: --override REASON --by NAME.")
    if not project.config_file.exists():
        raise UserError(f"There is no evals.yaml in {project.root}, and so no gate. See `eval-platform init`.")
    with project.exclusive():
        plan, copy, record = make_plan(project), follow_move(project), read_record(project.store)
        terms, key_before, n_before = Terms.configured(plan, name), plan.publish_key, len(record.entries)
        if promote and not terms.gate.baseline:
            raise UserError(f"Gate '{name}' has no `baseline` to promote a candidate to.")
        if copy is None:
            fault = Finding("runs", candidate, "invalid", "There is no warehouse yet. Ingest logs, or run `build`.")
            return _unrecorded(Decision(terms, candidate, [Ruling(fault)]))
        with open_warehouse(project) as db:
            case = open_case(plan, Catalog(db, project), record, terms, candidate)
            faults = [*unfrozen(plan, terms), *stale(case, copy.audit_keys)]
            decision = decide(case, faults)
            if candidate not in case.catalog.systems:  # a slip of the keys should not stay for ever
                return _unrecorded(decision)
            entry = _recorded(case, decision, record, is_automatic=False)
        refusal = _act(case, entry, record, promote, override, is_sound=not faults)
        card = write_cards(project, record, [entry])[0]
        if len(record.entries) > n_before:
            refresh_records(plan, key_before)
        return Outcome(card_of(entry, record), card, refusal)


def _unrecorded(decision: Decision) -> Outcome:
    return Outcome({"decision_id": None, **decision.as_dict(), "override": None, "is_promoted": False, "card": None})


def _recorded(case: Case, decision: Decision, record: Record, is_automatic: bool) -> Entry:
    content = decision.as_dict()
    declared = digest(case.terms.gate.card.model_dump())
    last = record.last("decision", gate=case.terms.name, candidate=decision.candidate)
    if last and last["declarations_hash"] == declared and all(last[k] == content[k] for k in ("inputs_hash", "rules")):
        return last
    extras = {"is_automatic": is_automatic, "declarations_hash": declared}
    return record.append("decision", content | extras | card_content(case, decision, record))


def _act(
    case: Case, entry: Entry, record: Record, promote: bool, override: Override | None, is_sound: bool
) -> str | None:
    """Record an override and a promotion, or say why not."""
    about = {"gate": entry["gate"], "decision_id": entry["id"]}
    if entry["verdict"] != "pass" and (override or promote):
        # A broken baseline can be overridden, or there would be no way to replace it.
        if not is_sound or case.candidate.absences or any(run["is_ablation"] for run in case.candidate.runs.values()):
            return "Nothing was overridden or promoted: that takes a frozen gate, a fresh build and published runs."
        if override and not record.last("override", **about, **vars(override)):
            record.append("override", about | vars(override))
        if not record.last("override", **about):
            return (
                "It was not promoted, because it did not pass. To promote it anyway, add --override REASON --by NAME."
            )
    standing = standing_promotion(case.plan, record, case.terms)
    if promote and (standing is None or standing["run_ids"] != case.candidate.run_ids):
        promoted = {"system": case.candidate.system, "run_ids": case.candidate.run_ids}
        record.append("promotion", about | promoted | {"configured_baseline": case.terms.gate.baseline})
    return None


def review_gates(plan: Plan, db: Connection) -> None:
    """Part of publishing, on the marts just built: gate the new checkpoints, and see which old decisions stand."""
    catalog, record = Catalog(db, plan.project), read_record(plan.project.store)
    for name, gate in plan.config.gates.items():
        terms = Terms.configured(plan, name)
        for system in catalog.systems if gate.automatic and terms.frozen_at else ():
            case = open_case(plan, catalog, record, terms, system)
            if _is_due(case, record):
                _recorded(case, decide(case), record, is_automatic=True)
    known = read_rechecks(plan.project)
    rechecks = {entry["id"]: _recheck(plan, catalog, entry, known.get(entry["id"])) for entry in record.of("decision")}
    write_atomically(rechecks_file(plan.project), json.dumps(rechecks))


def _is_due(case: Case, record: Record) -> bool:
    """Once per set of the candidate's runs, and again while something could settle an open verdict."""
    terms, system, catalog = case.terms, case.candidate.system, case.catalog
    if not any(fnmatchcase(system, pattern) for pattern in terms.gate.candidates):
        return False
    latest = [catalog.latest(system, task) for task in terms.tasks_of("candidate")]
    is_awaited = any(not catalog.latest(rival.system, part.task) for rival in case.rivals for part in terms.parts)
    if is_awaited or not all(run and not run["is_ablation"] for run in latest):
        return False
    last = record.last("decision", gate=terms.name, candidate=system)
    if last is None or last["terms"] != terms.as_dict():
        if system in (terms.gate.baseline, *(rival.system for rival in case.rivals)):
            return False
        run_ids = {run["run_id"] for run in latest if run}
        stored_at = max(run.arrivals[-1].at for run in case.plan.systems[system] if run.run_id in run_ids)
        return stored_at >= (terms.frozen_at or "")
    if last["verdict"] == "invalid" or _run_ids(last, "candidate") != case.candidate.run_ids:
        return True
    return last["verdict"] == "inconclusive" and any(
        rival.system in _systems(last, rival.role) and rival.run_ids != _run_ids(last, rival.role)
        for rival in case.rivals
    )


def _run_ids(entry: Entry, role: str) -> dict[str, str]:
    return {run["task"]: run["run_id"] for run in entry["inputs"] if run["role"] == role}


def _systems(entry: Entry, role: str) -> list[str]:
    return [run["system"] for run in entry["inputs"] if run["role"] == role]


def _recheck(plan: Plan, catalog: Catalog, entry: Entry, known: Row | None) -> Row | None:
    """What the same terms make of the same runs today. None once a rerun or removal has overtaken the decision."""
    runs = [(run["role"], catalog.runs.get(run["run_id"])) for run in entry["inputs"]]
    is_overtaken = any(
        not (run and run["judged_key"]) or (role == "candidate" and run["state"] == "superseded") for role, run in runs
    )
    if entry["verdict"] == "invalid" or is_overtaken:
        return None
    terms = Terms.recorded(entry)
    sides = [
        contender(catalog, terms, role, systems[0], _run_ids(entry, role))
        for role in get_args(Role)
        if (systems := _systems(entry, role))
    ]
    case = Case(plan, catalog, terms, sides[0], sides[1:])
    key = digest(inputs_of(case))
    if key == digest(entry["inputs"]):
        return {"key": key, "verdict": entry["verdict"], "summary": entry["summary"]}
    if known and known["key"] == key:
        return known
    decision = decide(case)
    return {"key": key, "verdict": decision.verdict, "summary": decision.summary}
