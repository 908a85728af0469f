sources:
  orders:
    source: orders.csv
    time: at
    key: id
    joins:
      customer: {to: customers, key: customer_id}
    dimensions:
      - country: customer.country
      - is_large: amount >= 50
  refunds:
    source: refunds.csv
    time: at
    joins:
      order: {to: orders, key: order_id}
    dimensions:
      - country: order.customer.country
  customers:
    source: customers.csv
    key: id
    dimensions: [country]
metrics:
  revenue: {from: orders, sum: amount}
  typical: {from: orders, median: amount}
  refunded: {from: refunds, sum: amount}
  net: {derived: "revenue - coalesce(refunded, 0)"}
  before: {offset: revenue, by: 1mo}
  growth: {derived: revenue / before - 1}
rollups:
  daily: {metrics: [net], by: [country], grain: day}
