select day, revenue, revenue - lag(revenue) over (order by day) as change
from (select ordered_on as day, sum(amount) as revenue from orders group by ordered_on) days
order by 1
