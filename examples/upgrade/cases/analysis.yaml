defaults:
  files: {orders.csv: {from: orders.csv}}
  args: [{$call: load, args: [orders.csv]}]
cases:
  - {id: load, call: load, args: [orders.csv]}
  - {id: by-region, call: by_region}
  - {id: averages, call: averages}
  - {id: best-sellers, call: best_sellers}
  - {id: weekly, call: weekly}
  - {id: spread, call: spread}
  - {id: product-codes, call: product_codes}
  - {id: boxes, call: boxes_needed}
