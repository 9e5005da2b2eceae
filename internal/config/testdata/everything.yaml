database: postgres://db.example/orders
retry: {attempts: 3, base: 10ms, cap: 1s}
serve: {listen: ":9000", token: t, sqs: "https://queue.example/1/orders", minio_listen: true}
tables:
  Shop.Orders:
    source: s3://b/in
    match: "**/*.{csv,parquet}"
    exclude: [old/**, "*.bak"]
    columns:
      shop: {type: text, from_path: '^(\w+)'}
      Order ID: {type: bigint, fill_down: true}
      amount: {type: "numeric(12, 2)", from: [Total, 2026], required: true, round: true}
      注文日: {type: timestamp, date_format: "%Y%m%d"}
    day: 注文日
    timezone: Asia/Tokyo
    key: [shop, Order ID]
    version: 注文日
    rows_per_key: many
    on_delete: remove
    on_new_column: reject
    max_bad_rows: 2.5%
    drop_rows: {test: shop = 'test'}
    checks:
      positive: amount > 0
      modest: {sql: amount < 100, severity: warn}
    late_after: 0s
    fresh_within: 1d12h
    sweep: "@hourly"
    summaries:
      sales: select 1;
      public.counts: select 2
    publish: s3://b/in_mirror
    undo_within: 2d
    history: forever
    retain: 30d
    extract: {database: host=shop, table: live, lag: 5s}
    read:
      format: parquet
      delimiter: tab
      encoding: Shift_JIS
      header: false
      quote: none
      nulls: [NULL, ~, 0, n/a]
      decimal: ","
      date_order: dmy
      footer: ^Total
      sheet: 2026
      member: "*.csv"
      escape: \
      skip_matching: ^#
      short_rows: true
      tidy: true
      records: data.orders
