select
    system, task, judge_score, corrected_score, ci_low, ci_high, ci_method, n_audited
from {{ source('landing', 'audits') }}
