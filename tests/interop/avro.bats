#!/usr/bin/env bats
# Avro containers, against fastavro and Polars.

load ../helpers
load lake

@test "random records of random schemas read as fastavro reads them, under every codec" {
    timeout -k 5 280 "$PEERS/bin/python" -B "$ROOT/tests/interop/avro.py" "${ETIDE_TEST_SEED:-0}" 120
}

@test "we read what Polars writes" {
    orders 0 5000 >new
    timeout -k 5 280 "$PEERS/bin/python" -c 'import polars
for codec in "uncompressed", "snappy", "deflate":
    polars.read_ndjson("new").write_avro(codec + ".avro", codec)'
    for file in {uncompressed,snappy,deflate}.avro; do eselect "$file" | cmp new -; done
}
