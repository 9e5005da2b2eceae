version: 2

sources:
  - name: shop
    schema: public
    tables:
      - name: orders

  - name: orderly
    tables:
      - name: days
      # Freshness comes from the runs, so that a day without orders is not taken for an outage.
      - name: runs
        config:
          loaded_at_field: finished_at
          freshness:
            filter: table_name = 'orders' and status in ('success', 'attention') and trigger <> 'extract'
            warn_after: {count: 26, period: hour}
            error_after: {count: 50, period: hour}
