"""Reads a lake in S3 with PyArrow, and prints as JSON what it finds in each table.

    read_lake.py HOST:PORT BUCKET/FOLDER TABLE...

Credentials and the region come from the usual AWS variables.
"""

import json
import os
import sys
from typing import TypedDict

import pyarrow.dataset as ds
from pyarrow.fs import S3FileSystem


class Summary(TypedDict):
    rows: int
    time_type: str
    texts: list[str]


def summarise(store: S3FileSystem, folder: str) -> Summary:
    # Every column is decoded and validated, not only those that are reported.
    table = ds.dataset(folder, filesystem=store, format="parquet", partitioning="hive").to_table()
    table.validate(full=True)
    texts = table.column("body" if "body" in table.column_names else "name").to_pylist()
    return {
        "rows": table.num_rows,
        "time_type": str(table.column("time").type),
        "texts": sorted(str(text) for text in texts),
    }


def main() -> None:
    endpoint, lake, *tables = sys.argv[1:]
    store = S3FileSystem(
        access_key=os.environ["AWS_ACCESS_KEY_ID"],
        secret_key=os.environ["AWS_SECRET_ACCESS_KEY"],
        region=os.environ["AWS_REGION"],
        endpoint_override=endpoint,
        scheme="http",
    )
    json.dump({table: summarise(store, f"{lake}/{table}") for table in tables}, sys.stdout)


if __name__ == "__main__":
    main()
