{{ config(materialized='table', alias='value') }}
select p.*, c.region, sum(o.amount) as revenue, count(p.address) as orders
from {{ ref('people') }} p
join {{ ref('paid_orders') }} o using (customer_id)
left join {{ ref('countries') }} c on c.code = p.country
group by 1, 2, 3, 4, 5
