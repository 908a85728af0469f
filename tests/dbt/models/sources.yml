version: 2
sources:
  - name: raw
    tables:
      - name: customers
        columns:
          - {name: email, config: {tags: [pii]}}
          - {name: Full Name, quote: true, config: {meta: {contains_pii: true}}}
      - name: orders
