"""Writes types.parquet, which has every flat type, a gap in each, and row groups of 2 rows."""

from datetime import date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

moments = [datetime(2024, 1, 31, 18, 30), datetime(1969, 12, 31, 23, 59, 59)]
columns = {
    "f16": ([0.5, 2.0], pa.float16()),
    "f32": ([0.1, -3e20], pa.float32()),
    "f64": ([1.0, 0.1 + 0.2], pa.float64()),
    "i8": ([-128, 7], pa.int8()),
    "u32": ([2**32 - 1, 0], pa.uint32()),
    "list": ([[1], []], pa.list_(pa.int8())),
    "i64": ([2**53 + 1, -5], pa.int64()),
    "u64": ([2**64 - 1, 1], pa.uint64()),
    "decimal": ([Decimal("-0.05"), Decimal("12.50")], pa.decimal128(9, 2)),
    "flag": ([True, False], pa.bool_()),
    "text": (['é, "1"\n', "007"], pa.string()),
    "bytes": ([b"a\xff", b"b"], pa.binary()),
    "day": ([date(2024, 2, 29)] * 2, pa.date32()),
    "ms": (moments, pa.timestamp("ms")),
    "ns": (moments, pa.timestamp("ns")),
    "time": ([time(6, 5), time(0)], pa.time64("ns")),
}
table = pa.table({name: pa.array([a, None, b], kind) for name, ([a, b], kind) in columns.items()})
pq.write_table(table, "types.parquet", row_group_size=2, store_schema=False, write_statistics=False)
