with history as (
    select customer_id, min(ordered_on) as first_order, count(order_id) as orders, sum(amount) as revenue
    from orders
    where status <> 'returned'
    group by customer_id
)
select c.*, h.first_order, coalesce(h.orders, 0) as orders, h.revenue,
    rank() over (partition by c.country order by h.revenue desc) as place
from stg_customers c
left join history h on h.customer_id = c.customer_id
