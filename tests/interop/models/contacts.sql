select customer_id as contact_id, name, email, country, 'customer' as kind from customers
union all
select *, 'lead' from crm.leads
