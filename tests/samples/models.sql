-- From a CRM's customers and a shop's orders to a mailing list.

create table crm.customers (id bigint, name text, email text, country text);
create table shop.orders (id bigint, customer_id bigint, amount numeric, status text);

create view staging.customers as
select id as customer_id, name, lower(trim(email)) as address, country
from crm.customers;

create table marts.customer_value as
with spent as (
    select customer_id, count(id) as orders, sum(amount) as revenue
    from shop.orders
    where status <> 'returned'
    group by customer_id
)
select c.*, s.orders, s.revenue
from staging.customers c
left join spent s using (customer_id);

create view marts.mailing_list as
select name || ' <' || address || '>' as recipient, country, revenue
from marts.customer_value
where orders > 1;
