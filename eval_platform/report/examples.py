"""The items and answers that the report carries for its item browser, sampled to fit a budget of bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eval_platform.database import Row, literal
from eval_platform.report.published import Published, grouped
from eval_platform.report.rendering import compact_json, size_of
from eval_platform.report.wording import count, significant

MOST_TASKS = 60
MOST_ITEMS = 2_000
MOST_ANSWERS = 60_000
# Reading outputs is what takes time, so only the systems that matter most have theirs shown.
MOST_SYSTEMS_WITH_TEXT = 24
MOST_TEXT_ROWS = 1_000_000
MOST_PAIRS = 3
FLIPS_PER_PAIR = 40
LONGEST_TEXT = 1_500

Pair = tuple[str, str]


def examples(published: Published, pairs: Sequence[Pair], budget: int) -> list[dict[str, Any]]:
    """An entry per task. `pairs` are the comparisons whose flipped items should be among the examples."""
    runs = grouped(published.runs, "task")
    tasks = list(dict.fromkeys([*(task for scope in published.scopes for task in scope.tasks), *runs]))[:MOST_TASKS]
    entries = []
    for position, task in enumerate(tasks):
        sample = _Sample(published, task, {run["system"]: run for run in runs[task]}, pairs, len(tasks))
        entries.append(sample.entry(budget // (len(tasks) - position)))
        budget -= size_of(compact_json(entries[-1]))
    return entries


def _clipped(column: str) -> str:
    """A long text keeps both ends, since the question or the final answer is often last."""
    half = LONGEST_TEXT // 2
    shortened = f"left({column}, {half}) || e'\\n[… shortened …]\\n' || right({column}, {half})"
    return f"if(length({column}) > {LONGEST_TEXT}, {shortened}, {column})"


@dataclass
class _Sample:
    published: Published
    task: str
    runs: dict[str, Row]
    pairs: Sequence[Pair]
    n_tasks: int

    def entry(self, budget: int) -> dict[str, Any]:
        systems = [system for system in self.published.systems if system in self.runs]
        pairs = [pair for pair in self.pairs if set(pair) <= set(systems)][:MOST_PAIRS]
        total = max(run["n_items"] for run in self.runs.values())
        with_text = self._systems_with_text(systems, pairs, total)
        ids = self._item_ids(pairs, total)
        verdicts, texts = self._verdicts(ids), self._texts(ids, with_text)

        items: list[Row] = []
        pool: dict[tuple[Any, ...], int] = {}
        answers: list[Row] = []
        indexes: dict[str, list[int]] = {system: [] for system in systems}
        for item_id in ids:
            if items and budget <= 0:
                break
            items.append(_item(item_id, verdicts[item_id], texts.get(item_id, {})))
            budget -= size_of(compact_json(items[-1])) + 5 * len(systems)
            for system in systems:
                if (verdict := verdicts[item_id].get(system)) is None:
                    indexes[system].append(-1)
                    continue
                answer = _answer(verdict, texts.get(item_id, {}).get(system))
                if (key := tuple(answer.values())) not in pool:
                    pool[key] = len(answers)
                    answers.append(answer)
                    budget -= size_of(compact_json(answer))
                indexes[system].append(pool[key])

        order = sorted(range(len(items)), key=lambda index: (len(ids[index]) * ids[index].isdigit(), ids[index]))
        return {
            "name": self.task,
            "note": self._note(len(items), total, bool(pairs), len(with_text), len(systems)),
            "items": [items[index] for index in order],
            "answers": answers,
            "systems": [{"name": name, "answers": [indexes[name][index] for index in order]} for name in systems],
        }

    def _systems_with_text(self, systems: list[str], pairs: Sequence[Pair], total: int) -> list[str]:
        if not self.published.shows_text(self.task):
            return []
        affordable = max(2, MOST_TEXT_ROWS // (max(total, 1) * self.n_tasks))
        compared = (system for pair in pairs for system in pair)
        return list(dict.fromkeys([*compared, *systems]))[: min(MOST_SYSTEMS_WITH_TEXT, affordable)]

    def _of(self, systems: Sequence[str]) -> str:
        return f"run_id in ({', '.join(literal(self.runs[system]['run_id']) for system in systems)})"

    def _item_ids(self, pairs: Sequence[Pair], total: int) -> list[str]:
        """In the order in which they get a place: a fixed random one, with flipped items at every other place."""
        most = max(10, min(MOST_ITEMS, MOST_ANSWERS // (len(self.runs) * self.n_tasks)))
        widest = {run["basis"]: system for system, run in self.runs.items()}
        drawn = self.published.column(
            f"""select item_id from judged_items where {self._of(list(widest.values()))}
            group by item_id order by hash(item_id), item_id limit {most}"""
        )
        flipped = [
            item_id
            for baseline, candidate in pairs
            if len(drawn) < total
            for item_id in self.published.column(
                f"""select item_id from judged_items where {self._of([baseline, candidate])} group by item_id
                having avg(score) filter ({self._of([baseline])}) <> avg(score) filter ({self._of([candidate])})
                order by hash(item_id), item_id limit {min(FLIPS_PER_PAIR, most // 2)}"""
            )
        ]
        places = sorted([*enumerate(drawn), *enumerate(flipped)], key=lambda place: place[0])
        return list(dict.fromkeys(item_id for _, item_id in places))

    def _verdicts(self, ids: list[str]) -> dict[str, dict[str, Row]]:
        """By item and system: the first trial's verdict, with the mean score over all trials."""
        rows = self.published.rows(
            f"""select item_id, system, status, stage, trial, left(extracted, 200) as extracted,
                avg(score) over item as score, count(*) over item as n_trials
            from judged_items
            where {self._of(list(self.runs))} and item_id in (select unnest({literal(ids)}::varchar[]))
            window item as (partition by system, item_id)
            qualify trial = min(trial) over item"""
        )
        return _by_item_and_system(rows)

    def _texts(self, ids: list[str], systems: list[str]) -> dict[str, dict[str, Row]]:
        if not systems:
            return {}
        rows = self.published.rows(
            f"""select item_id, system, trial, {_clipped("input")} as input, {_clipped("output")} as output,
                {_clipped("array_to_string(reference, ' | ')")} as reference
            from raw_outputs where {self._of(systems)} and item_id in (select unnest({literal(ids)}::varchar[]))
            qualify trial = min(trial) over (partition by system, item_id) order by system"""
        )
        return _by_item_and_system(rows)

    def _note(self, shown: int, total: int, has_flips: bool, n_with_text: int, n_systems: int) -> str:
        notes = []
        if shown < total:
            extra = ", with extra flipped ones, so do not count from them" if has_flips else ""
            notes.append(f"They are a random sample of the task's {count(total, 'item')}{extra}.")
        if not n_with_text:
            notes.append("Their text is left out of this report.")
        elif n_with_text < n_systems:
            notes.append(f"Outputs are included for {n_with_text} of {n_systems} systems: the compared and the best.")
        return " ".join(notes)


def _by_item_and_system(rows: list[Row]) -> dict[str, dict[str, Row]]:
    return {item: {row["system"]: row for row in own} for item, own in grouped(rows, "item_id").items()}


def _item(item_id: str, verdicts: dict[str, Row], texts: dict[str, Row]) -> Row:
    def first(column: str) -> str | None:
        return next((row[column] for row in texts.values() if row[column]), None)

    return {"id": item_id, "slices": [], "input": first("input"), "reference": first("reference")}


def _answer(verdict: Row, text: Row | None) -> Row:
    notes = []
    if verdict["n_trials"] > 1:
        notes.append(f"The first of {verdict['n_trials']} trials; mean score {significant(verdict['score'], 2)}")
    return {
        "status": verdict["status"],
        "score": verdict["score"],
        "kinds": (verdict["status"],),
        "output": text and text["output"],
        "note": " · ".join(notes),
    }
