"""Writes the Parquet fixtures with pyarrow, so that they do not come from the library that reads them."""

from datetime import date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq


def write(name, columns, **options):
    pq.write_table(pa.table(columns), name, store_schema=False, write_statistics=False, **options)


DAY = pa.array([date(2026, 1, 31)])
AT = datetime(2026, 1, 31, 23, 30, 0, 123000)

write("types.parquet", {
    "day": DAY,
    "dec32": pa.array([Decimal("-12.50")], pa.decimal128(6, 2)),
    "dec64": pa.array([Decimal("1234567890.10")], pa.decimal128(15, 2)),
    "dec128": pa.array([Decimal("-123456789012345678901234.56")], pa.decimal128(30, 2)),
    "f32": pa.array([19.99], pa.float32()),
    "f64": [0.1 + 0.2],
    "big": [1e15],
    "nan": [float("nan")],
    "u32": pa.array([4000000000], pa.uint32()),
    "u64": pa.array([2**64 - 1], pa.uint64()),
    "flag": [True],
    "nothing": pa.nulls(1),
    "uuid": pa.array([UUID(int=1).bytes], pa.uuid()),
    "bytes": [b"\xff"],
    "clock": [time(9, 30)],
    **{unit: pa.array([AT], pa.timestamp(unit)) for unit in ("ms", "us", "ns")},
    **{unit + "_utc": pa.array([AT], pa.timestamp(unit, "UTC")) for unit in ("ms", "us", "ns")},
}, store_decimal_as_integer=True)

write("int96.parquet", {"day": DAY, "at": [AT], "end": [datetime(9999, 12, 31, 23, 59, 59)]}, use_deprecated_int96_timestamps=True)
write("empty.parquet", {"day": DAY[:0]})
write("nested.parquet", {
    "day": pa.array([date(2026, 1, 31)] * 3),
    "items": [[{"sku": "a", "tags": ["x", None]}, {"sku": None, "tags": []}, None], [], None],
    "attrs": pa.array([[(1, "one"), (2, None)], [], None], pa.map_(pa.int32(), pa.string())),
    "ship": [{"city": "Oslo", "fee": Decimal("1.50")}, {"city": None, "fee": None}, None],
}, row_group_size=2)
