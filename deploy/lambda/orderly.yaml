database: ${DATABASE_URL}

# Lambda and SQS try again themselves.
retry: {attempts: 2}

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
