{% snapshot history %}
{{ config(unique_key='id', strategy='timestamp', updated_at='changed') }}
select id, email, changed from {{ source('raw', 'customers') }}
{% endsnapshot %}
