select id as order_id, person_id as customer_id, date_trunc('day', placed_at) as ordered_on,
    case when status in ('returned', 'refunded') then 'returned' else status end as status
from shop.purchases
