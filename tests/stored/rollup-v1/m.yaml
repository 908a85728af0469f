source: table-v1
dimensions: [shop]
metrics:
  total: {sum: amount}
  rows: {count: "*", where: id > 0}
  zips: {distinct: zip}
  low: {min: amount}
  high: {max: amount}
  usual: {mean: amount}
rollups:
  kept: {metrics: [total, rows, zips, low, high, usual], by: [shop]}
