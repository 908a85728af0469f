create table crm.people (id int, first_name text, last_name text, email text, country text, joined_at timestamp);
create table crm.leads (lead_id int, full_name text, address text, region text);
create table shop.purchases (id int, person_id int, placed_at timestamp, status text);
create table shop.lines (purchase_id int, sku text, quantity int, cents int);
create table shop.products (sku text, title text, category text, cost_cents int);
