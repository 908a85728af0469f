with totals (order_id, amount, margin, books) as (
    select order_id, sum(amount), sum(amount - quantity * cost_cents / 100.0),
        sum(quantity) filter (where category = 'books')
    from stg_lines
    group by 1
)
select *
from stg_orders
join totals using (order_id)
