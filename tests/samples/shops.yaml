source: clicks.ndjson
time: ts
dimensions: [shop, page]
metrics:
  revenue: {sum: amount, description: What was paid}
  clicks: {count: "*"}
  visitors: {distinct: user}
  basket: {ratio: [revenue, clicks]}
  revenue_3m: {cumulative: revenue, window: 3m}
rollups:
  minutely: {metrics: [revenue, clicks], by: [shop], grain: minute}
