# A small project, from which dbt wrote target/manifest.json and target/catalog.json. See ./rebuild.
name: shop
profile: shop
flags:
  send_anonymous_usage_stats: false
models:
  shop:
    +post-hook: "grant select on {{ this }} to public"
