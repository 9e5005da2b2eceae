# yaml-language-server: $schema=../../orderly.schema.json

# A private PostgreSQL, with its data in .orderly/ beside this file.
database: embedded

tables:
  orders:
    # One file a day, with the orders placed or changed on that day.
    source: exports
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

    # An order that ships or is refunded comes again in a later file. The newest version wins.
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
