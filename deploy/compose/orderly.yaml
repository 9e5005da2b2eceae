# yaml-language-server: $schema=../../orderly.schema.json
database: ${DATABASE_URL}

serve:
  listen: 0.0.0.0:8080
  token: ${ORDERLY_TOKEN}

tables:
  orders:
    source: s3://exports/orders/
    columns:
      order_id: bigint
      customer_id: bigint
      status: text
      amount: numeric(12,2)
      currency: text
      country: text
      order_date: date
      updated_at: timestamptz
    day: order_date
    key: order_id
    version: updated_at
    checks:
      amount_not_negative: amount >= 0
    summaries:
      daily_sales: |
        select _day as day, count(*) as orders, sum(amount) as total
        from orders
        where status <> 'refunded'
        group by 1
