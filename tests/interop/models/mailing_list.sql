select name || ' <' || email || '>' as recipient,
    (select max(o.ordered_on) from orders o where o.customer_id = c.customer_id) as last_order,
    revenue / nullif(orders, 0) as basket
from customers c
where exists (select 1 from contacts k where k.email = c.email and k.kind = 'customer')
