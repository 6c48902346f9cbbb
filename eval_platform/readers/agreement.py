"""Whether a figure that a log states is the one that its rows give."""

import math
from decimal import Decimal

from eval_platform.readers.protocol import ReportedFigure


def agrees(figure: ReportedFigure) -> bool | None:
    """None where there is nothing to compare. A figure that was rounded for print agrees within its last digit."""
    reported, recomputed = figure.reported_value, figure.recomputed_value
    if reported is None or recomputed is None:
        return None
    if not (math.isfinite(reported) and math.isfinite(recomputed)):
        return reported == recomputed or (math.isnan(reported) and math.isnan(recomputed))
    decimals = -int(Decimal(repr(reported)).as_tuple().exponent)
    # 0.75 is more likely exact than rounded, so no figure is taken to have fewer than four digits.
    rounding = 0.5 * 10.0 ** -max(decimals, 2 if abs(reported) > 1 else 4)
    return math.isclose(reported, recomputed, rel_tol=1e-6, abs_tol=max(rounding, 1e-6))
