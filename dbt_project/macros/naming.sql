{# Schemas are named as configured, with no prefix. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}

{# Views are published in another file, which analysts attach under any name, so no reference names its database. #}
{% macro ref(model_name, v=none) -%}
    {{ return(builtins.ref(model_name, v=v).include(database=false)) }}
{%- endmacro %}

{% macro source(source_name, table_name) -%}
    {{ return(builtins.source(source_name, table_name).include(database=false)) }}
{%- endmacro %}
