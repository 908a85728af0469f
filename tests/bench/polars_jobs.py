"""The workloads in Polars: polars_jobs.py WORKLOAD writes the file or table "answer" in the current folder."""

import os
import sys
from typing import Callable

import polars as pl

CLICK = {"id": pl.Int64, "ts": pl.String, "user": pl.String, "shop": pl.String, "page": pl.String,
         "amount": pl.Float64, "qty": pl.Int64, "agent": pl.String}
ROW = {"id": pl.Int64, "user": pl.String, "status": pl.String, "amount": pl.Float64}
SUMS = [pl.len().alias("n"), pl.col("amount").sum().alias("s")]


def instant(name: str) -> pl.Expr:
    return pl.col(name).str.to_datetime("%Y-%m-%dT%H:%M:%S%.3fZ")


def clicks(file: str = "clicks.ndjson") -> pl.LazyFrame:
    if file.endswith(".parquet"):
        return pl.scan_parquet(file)
    rows = pl.scan_csv(file, schema=CLICK) if file.endswith(".csv") else pl.scan_ndjson(file, schema=CLICK)
    return rows.with_columns(instant("ts"))


def tumble(file: str) -> pl.LazyFrame:
    return clicks(file).group_by("shop", window_start=pl.col("ts").dt.truncate("1m")).agg(SUMS)


def session() -> pl.LazyFrame:
    is_first = (pl.col("user") != pl.col("user").shift()) | (pl.col("ts").diff() > pl.duration(minutes=30))
    return (clicks().select("user", "ts", "amount").sort("user", "ts")
            .with_columns(session=is_first.fill_null(True).cum_sum())
            .group_by("session").agg(pl.col("user").first(), pl.col("ts").min().alias("window_start"), *SUMS))


def percentiles() -> pl.LazyFrame:
    return clicks().group_by("shop", window_start=pl.col("ts").dt.truncate("1h")).agg(
        high=pl.col("amount").quantile(0.95, interpolation="linear"), visitors=pl.col("user").n_unique())


def expressions() -> pl.LazyFrame:
    """In whole thousandths, since a double would fall on the wrong side of 100."""
    thousandths = (pl.col("amount") * 100).round().cast(pl.Int64) * pl.col("qty") * 9 - 2000
    return (clicks().with_columns(net=thousandths)
            .filter(pl.col("net") >= 100_000, pl.col("page").str.starts_with("/c"))
            .group_by("shop", window_start=pl.col("ts").dt.truncate("1m"))
            .agg(n=pl.len(), s=pl.col("net").sum() / 1000))


def rolling() -> pl.LazyFrame:
    ordered = clicks().select("id", "user", "ts", "amount").sort("user", "ts")
    frames = ordered.rolling("ts", period="1h", closed="both", group_by="user").agg(SUMS)
    return pl.concat([ordered.select("id"), frames.select("n", "s")], how="horizontal")


def dedup() -> pl.LazyFrame:
    orders = pl.scan_ndjson("orders.ndjson", schema={**ROW, "version": pl.Int64, "updated_at": pl.String})
    return orders.sort("version").unique("id", keep="last")


def cdc() -> pl.LazyFrame:
    changes = pl.scan_ndjson("changes.ndjson", schema={
        "op": pl.String, "before": pl.Struct({"id": pl.Int64}), "after": pl.Struct(ROW),
        "source": pl.Struct({"lsn": pl.Int64})})
    key = pl.coalesce(pl.col("after").struct.field("id"), pl.col("before").struct.field("id"))
    return (changes.with_columns(key=key).sort(pl.col("source").struct.field("lsn")).unique("key", keep="last")
            .filter(pl.col("op") != "d").select("after").unnest("after"))


def asof() -> pl.LazyFrame:
    ratings = pl.scan_ndjson("ratings.ndjson", schema={
        "user": pl.String, "valid_from": pl.String, "rating": pl.Float64, "tier": pl.String})
    return clicks().sort("ts").join_asof(
        ratings.with_columns(instant("valid_from")).sort("valid_from"),
        left_on="ts", right_on="valid_from", by="user", check_sortedness=False)


JOBS: dict[str, Callable[[], pl.LazyFrame]] = {
    "tumble": lambda: tumble("clicks.ndjson"),
    "tumble-csv": lambda: tumble("clicks.csv"),
    "irregular": lambda: tumble("irregular.ndjson"),
    "gzip": lambda: tumble("clicks.ndjson.gz"),
    "zstd": lambda: tumble("clicks.ndjson.zst"),
    "parquet": lambda: tumble("clicks.parquet"),
    "pipe": lambda: tumble("clicks.ndjson"),
    "session": session,
    "groups": lambda: clicks().group_by("user", "page").agg(SUMS),
    "percentiles": percentiles,
    "expressions": expressions,
    "rolling": rolling,
    "dedup": dedup,
    "cdc": cdc,
    "asof": asof,
    "append": lambda: clicks().with_columns(pl.col("ts").dt.cast_time_unit("us").dt.replace_time_zone("UTC")),
    "read": lambda: pl.scan_delta("clicks.delta").filter(pl.col("qty") == 9, pl.col("amount") >= 250),
}

if __name__ == "__main__":
    result = JOBS[sys.argv[1]]()
    if sys.argv[1] == "append":
        result.sink_delta("answer")
    elif sys.argv[1].endswith("csv"):
        result.sink_csv("answer")
    else:
        result.sink_ndjson("answer")
    if "deltalake" in sys.modules:
        os._exit(0)  # It may abort while the interpreter shuts down.
