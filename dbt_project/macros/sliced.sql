{# Each row of `relation` once for the whole task and once for each slice in its `slices`. #}
{% macro sliced(relation) -%}
    (
        select * exclude (slice), slice.key as slice_key, slice.value as slice_value
        from (
            select *, unnest([{'key': 'all', 'value': 'all'}] || map_entries(slices::json::map(varchar, varchar))) as slice
            from {{ relation }}
        )
        where slice.value is not null
    )
{%- endmacro %}
