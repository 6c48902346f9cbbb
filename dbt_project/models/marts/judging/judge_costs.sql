select
    task, model, n_calls, input_tokens, output_tokens, cost_usd
from {{ source('landing', 'judge_calls') }}
