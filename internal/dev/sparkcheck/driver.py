"""Runs one local Spark session for the Go tests beside it.

Each line of the standard input is a JSON request, and gets one line of JSON in reply.
Values travel as text, spelled as PostgreSQL spells them in UTC.
"""

import json
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql
from pyspark.sql import types

# Not UTC, so that an instant which is taken for a local time, or the reverse, shows.
ZONE = "Asia/Tokyo"


def start():
    return (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.session.timeZone", ZONE)
        .getOrCreate()
    )


def write(spark, request):
    """Overwrites an export that is partitioned by the order's date, in several parts for each."""
    columns = request["columns"]
    as_text = types.StructType([types.StructField(c["name"], types.StringType()) for c in columns])
    typed = [sql.col(c["name"]).cast(c["type"]) for c in columns]
    frame = spark.createDataFrame(request["rows"], as_text).select(typed)
    (
        frame.withColumnRenamed("order_date", "dt")
        .repartition(3)
        .write.mode("overwrite")
        .option("partitionOverwriteMode", request["mode"])
        .partitionBy("dt")
        .parquet(request["path"])
    )
    return {}


def read(spark, request):
    """Returns a folder's columns, its rows, and the sum of each column of numbers."""
    frame = spark.read.parquet(request["path"])
    fields = frame.schema.fields
    numbers = [f.name for f in fields if isinstance(f.dataType, types.NumericType)]
    sums = frame.select([sql.sum(name).cast("string").alias(name) for name in numbers])
    return {
        "columns": [{"name": f.name, "type": f.dataType.simpleString()} for f in fields],
        "rows": frame.select([spelled(f) for f in fields]).collect(),
        "sums": sums.first().asDict(),
    }


def spelled(field):
    if isinstance(field.dataType, types.TimestampType):
        in_utc = sql.to_utc_timestamp(field.name, ZONE)
        return sql.concat(in_utc.cast("string"), sql.lit("+00"))
    return sql.col(field.name).cast("string")


def main():
    spark = start()
    actions = {"write": write, "read": read}
    print(json.dumps({"version": spark.version}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(actions[request["action"]](spark, request)), flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
