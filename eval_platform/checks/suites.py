"""Whether a suite can be scored from the published runs."""

from collections.abc import Iterator

from eval_platform.checks.registry import Check
from eval_platform.pipeline.ledger import CheckResult, Ledger
from eval_platform.pipeline.suites import suite_faults

SOUND_SUITES = "sound_suites"


def sound_suites(ledger: Ledger) -> Iterator[CheckResult]:
    for name, suite in ledger.plan.config.suites.items():
        faults = list(suite_faults(ledger, suite))
        yield CheckResult(SOUND_SUITES, name, not faults, " ".join([*faults, "It is not scored."]) if faults else None)


CHECKS = (Check(SOUND_SUITES, "Each suite's members exist, do not overlap, and are rates.", sound_suites),)
