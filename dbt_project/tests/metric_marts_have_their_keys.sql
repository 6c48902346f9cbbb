{% set keys = {
    'class_metrics': 'label, metric',
    'confusions': 'label, predicted',
    'class_errors': 'label, severity',
    'curves': 'curve, label, point',
    'seed_scores': 'seed',
    'thresholds': 'label',
    'ratings': 'slice_key, slice_value, metric',
} %}

{% for mart, key in keys.items() %}
    select '{{ mart }}' as mart, system, task
    from {{ ref(mart) }}
    group by system, task, {{ key }}
    having count(*) > 1
    {% if not loop.last %} union all {% endif %}
{% endfor %}
