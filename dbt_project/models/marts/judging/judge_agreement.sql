select
    task, judge_version, sample, is_current, n_labels, agreement, agreement_ci_low, agreement_ci_high, n_wrong,
    false_accept_rate, false_accept_ci_low, false_accept_ci_high, n_right, false_reject_rate, false_reject_ci_low,
    false_reject_ci_high
from {{ source('landing', 'agreement') }}
