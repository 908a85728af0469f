{{ config(materialized='ephemeral') }}
select id as customer_id, "Full Name" as name, lower(email) as address, country
from {{ source('raw', 'customers') }}
