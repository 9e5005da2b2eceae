-- Revenue by day and currency. A run replaces every row of the days that changed since the last.
{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day') }}

with changed as (
    select day, change_seq
    from {{ source('orderly', 'days') }}
    where table_name = 'orders'
    {% if is_incremental() %}
      and change_seq > (select coalesce(max(change_seq), 0) from {{ this }})
    {% endif %}
)

-- The outer join gives an emptied day one row, with no currency and no orders.
-- Without it dbt would not learn of that day, and would keep its old rows.
select
    changed.day,
    orders.currency,
    count(orders.order_id) as orders,
    coalesce(sum(orders.amount), 0) as revenue,
    changed.change_seq
from changed
left join {{ source('shop', 'orders') }} as orders on orders.order_date = changed.day
group by changed.day, changed.change_seq, orders.currency
