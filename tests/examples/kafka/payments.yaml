source: payments
time: paid_at
dimensions: [shop]
metrics:
  payments: {count: "*"}
  revenue: {sum: amount}
rollups:
  hourly: {metrics: [payments, revenue], by: [shop], grain: hour}
