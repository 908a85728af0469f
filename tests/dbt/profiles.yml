shop:
  target: test
  outputs:
    test: {type: postgres, host: "{{ env_var('PGHOST') }}", port: 5432, user: etide, password: "", dbname: postgres, schema: shop}
