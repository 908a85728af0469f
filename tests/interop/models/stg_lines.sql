select l.purchase_id as order_id, p.*, l.quantity, l.quantity * l.cents / 100.0 as amount
from shop.lines l
join shop.products p on p.sku = l.sku
