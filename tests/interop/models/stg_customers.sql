with source as (
    select * from crm.people
),
renamed as (
    select id as customer_id, first_name || ' ' || last_name as name, lower(trim(email)) as email,
        coalesce(country, 'unknown') as country, joined_at::date as joined_on
    from source
)
select * from renamed
