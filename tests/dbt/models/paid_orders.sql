{{ config(materialized='incremental', unique_key='id') }}
select * from {{ source('raw', 'orders') }}
where status = 'paid'
{% if is_incremental() %} and id > (select max(id) from {{ this }}) {% endif %}
