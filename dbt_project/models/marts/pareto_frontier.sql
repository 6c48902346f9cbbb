with points as (
    select
        scope,
        name,
        system,
        value,
        merit,
        cost_usd,
        latency_s,
        -- An axis that no system has is level for all. One that only some have is unknown for the rest.
        if(count(cost_usd) over peers = 0, 0, round(cost_usd, 14)) as cost,
        if(count(latency_s) over peers = 0, 0, round(latency_s, 12)) as latency
    from {{ ref('int_scope_points') }}
    where is_ranked
    window peers as (partition by scope, name)
),

contests as (
    select
        own.scope,
        own.name,
        own.system,
        list(rival.system order by rival.merit desc, rival.system) filter (
            rival.cost <= own.cost and rival.latency <= own.latency
            and (rival.merit > own.merit or rival.cost < own.cost or rival.latency < own.latency)
        ) as dominated_by,
        {% for axis in ['cost', 'latency'] %}
            count(*) filter (
                rival.{{ axis }} <= own.{{ axis }} and (rival.merit > own.merit or rival.{{ axis }} < own.{{ axis }})
            ) > 0 as is_beaten_on_{{ axis }},
        {% endfor %}
    from points as own
    join points as rival on rival.scope = own.scope and rival.name = own.name and rival.merit >= own.merit
    group by all
)

select
    scope,
    name,
    system,
    value as quality,
    cost_usd,
    latency_s,
    if(cost is null or latency is null, null, dominated_by is null) as on_frontier,
    if(cost_usd is null, null, not is_beaten_on_cost) as on_cost_frontier,
    if(latency_s is null, null, not is_beaten_on_latency) as on_latency_frontier,
    if(cost is null or latency is null, null, coalesce(dominated_by, [])) as dominated_by,
    frontier_probability
from points
join contests using (scope, name, system)
left join {{ ref('int_standings') }} using (scope, name, system)
