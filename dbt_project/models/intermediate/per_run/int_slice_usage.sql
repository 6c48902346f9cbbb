with executed as (
    select
        judged_key,
        slices,
        cost_usd,
        if(is_cache_hit, null, latency_s) as latency_s,
        status = 'timeout' and latency_s is null as is_untimed_timeout
    from {{ source('files', 'trials') }}
    where {{ is_new_run() }} and status not in ('infra', 'missing')
),

measured as (
    select
        judged_key,
        slice_key,
        slice_value,
        count(*) as n_executed,
        -- Unknown is never zero: an average over the priced trials alone could flatter.
        count(cost_usd) = count(*) as is_priced,
        not bool_or(is_untimed_timeout) as is_timed,
        avg(cost_usd) as cost_mean,
        quantile_cont(cost_usd, [0.5, 0.95, 0.99]) as cost_quantiles,
        avg(latency_s) as latency_mean,
        quantile_cont(latency_s, [0.5, 0.95, 0.99]) as latency_quantiles
    from {{ sliced('executed') }}
    group by all
)

select
    judged_key,
    slice_key,
    slice_value,
    n_executed,
    {% for quantity, unit, is_known in [('cost', 'usd', 'is_priced'), ('latency', 's', 'is_timed')] %}
        if({{ is_known }}, {{ quantity }}_mean, null) as {{ quantity }}_mean_{{ unit }},
        {% for name in ['p50', 'p95', 'p99'] %}
            if({{ is_known }}, {{ quantity }}_quantiles[{{ loop.index }}], null) as {{ quantity }}_{{ name }}_{{ unit }},
        {% endfor %}
    {% endfor %}
from measured
