select {{ dbt.concat(['name', "' <'", 'address', "'>'"]) }} as recipient, region, orders
from {{ ref('customer_value') }}
