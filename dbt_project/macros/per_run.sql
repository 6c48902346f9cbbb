{#
    A run's judged files never change under one `judged_key`, so what is worked out from one run alone is kept.
    Such a model is incremental, has `forget_unpublished_runs` as its pre-hook, and filters on `is_new_run`.
#}

{% macro forget_unpublished_runs() %}
    {% if is_incremental() %}
        delete from {{ this }} where judged_key not in (select judged_key from landing.runs where state = 'published')
    {% endif %}
{% endmacro %}

{# The keys are written out, so that DuckDB skips the other runs' files. #}
{% macro is_new_run() -%}
    {%- if is_incremental() and execute -%}
        {%- set keys = run_query(
            "select judged_key from landing.runs where state = 'published' except select judged_key from " ~ this
        ).columns[0].values() -%}
        {%- if keys -%} judged_key in ('{{ keys | join("', '") }}') {%- else -%} false {%- endif -%}
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}
