"""Which argument of a function is a unit, as in dateadd(day, 1, ts), and so only looks like a column."""

UNIT_FIRST = dict.fromkeys("dateadd datediff timeadd timediff timestampadd timestampdiff".split(), 0)
SPARK = {**UNIT_FIRST, "date_add": 0, "date_diff": 0}
TSQL = {**UNIT_FIRST, **dict.fromkeys("datediff_big datename datepart datetrunc date_bucket".split(), 0)}

POSITIONS = {
    "bigquery": {
        **dict.fromkeys("date_diff datetime_diff time_diff timestamp_diff".split(), 2),
        **dict.fromkeys("date_trunc datetime_trunc time_trunc timestamp_trunc last_day normalize".split(), 1),
        "normalize_and_casefold": 1,
    },
    "clickhouse": {**UNIT_FIRST, "date_add": 0, "date_diff": 0, "date_sub": 0},
    "databricks": SPARK,
    "fabric": TSQL,
    "mysql": {"timestampadd": 0, "timestampdiff": 0},
    "redshift": {"dateadd": 0, "datediff": 0, "date_part": 0},
    "snowflake": {**UNIT_FIRST, "date_part": 0, "date_trunc": 0, "last_day": 1},
    "spark": SPARK,
    "tsql": TSQL,
}


def unit_position(dialect: str, function: str, count: int) -> int | None:
    """`count` is the number of arguments. With only two, Spark's datediff and ClickHouse's date_sub take no unit."""
    takes_three = function in SPARK or function == "date_sub"
    position = POSITIONS.get(dialect, {}).get(function)
    if position == 0 and takes_three and count != 3:
        return None
    return position
