select country, known.contacts, buying.buyers
from (select country, count(distinct email) as contacts from contacts group by 1) known
full join (select country, count(customer_id) as buyers from customers group by 1) buying using (country)
