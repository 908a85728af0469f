# Loaded by the tests against Polars, deltalake, pyarrow and DuckDB. The rows that version N of the
# table t should have are worked out with jq, and kept in the file t.N.

PEERS=${ETIDE_PEERS:-${ETIDE_BUILD:-$ROOT/build}/peers}

# The columns of types.ndjson. rows.py has them as pyarrow spells them.
export TYPES='id long, flag boolean, tiny byte, small short, medium integer, big long, single float, real double,
    price decimal(9,2), total decimal(18,4), huge decimal(38,10), day date, at timestamp, local timestamp_ntz,
    text string, bytes binary, list array<long>, pairs map<string,integer>,
    nest struct<grid array<array<string>>, items array<struct<day date, price decimal(9,2)>>>'
export TYPED_ROWS=$ROOT/tests/interop/types.ndjson

setup_file() {
    [[ -x $PEERS/bin/python && -x $PEERS/bin/duckdb ]] && return
    echo "The other engines are not in $PEERS. Run 'make interop-deps'."
    return 1
}

peer() {
    RUST_BACKTRACE=0 arrow_python "$PEERS" "$ROOT/tests/interop/peer.py" "$@"
}

duckdb() {
    timeout -k 5 280 "$PEERS/bin/duckdb" -no-init -bail "$@"
}

# orders FROM TO [STATUS]: those whose ids are at least FROM and below TO.
orders() {
    jq -nc --arg status "${3:-new}" "range($1; $2)"' | {id: ., shop: ["north", "south", "east"][. % 3], $status,
        qty: (if . % 5 == 0 then null else . * 7 % 11 end)}'
}

# expect FILTER [FILE...]: the next version of t has what jq's FILTER leaves of the last, and the files' rows.
expect() {
    version=$((${version:--1} + 1))
    { ((version == 0)) || jq -c "$1" "t.$((version - 1))"; } >"t.$version"
    (($# == 1)) || cat "${@:2}" >>"t.$version"
}

sorted() {
    jq -cS 'with_entries(select(.value != null))' "$@" | sort
}

# we_read [FIRST]: etable finds the expected rows in each version of t.
we_read() {
    local each
    for ((each = ${1:-0}; each <= version; each++)); do
        etable read t --snapshot $each | sorted | diff <(sorted "t.$each") -
    done
}

all_read() {
    peer reads t "$@"
    we_read "$@"
}

# cut_log: removes the commits before the newest, so that only a checkpoint has what they did.
cut_log() {
    local each
    test -s "$(printf 't/_delta_log/%020d.checkpoint.parquet' "$version")"
    for ((each = 0; each < version; each++)); do rm -f "$(printf 't/_delta_log/%020d.' $each)"*; done
}

# actions FILTER: jq's FILTER over the log of t.
actions() {
    jq -r "$1" t/_delta_log/*.json
}
