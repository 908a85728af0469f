#!/usr/bin/env bats
# Reading what pyiceberg writes. iceberg_reading.py compares the rows of every snapshot.

load ../helpers
load lake

agrees() {
    arrow_python "$PEERS/iceberg" "$ROOT/tests/interop/iceberg_reading.py" "$1"
}

@test "every type, nested ones too" {
    agrees types | same '1 snapshots agree'
}

@test "schemas and partitions that have evolved, in formats 1 and 2, by version, id and time" {
    agrees evolution | same '5 snapshots agree' '5 snapshots agree'
    mv "$(dirname "$(find . -type d -name v2)")" moved
    fails 0 'may be of a commit that failed' -- eselect moved/v2 --where 'id < 3' --sort id --fields id -o out.csv
    same id 0 2 <out.csv
}

@test "imported files, by their name mapping" {
    agrees imported | same '1 snapshots agree'
}

@test "position deletes" {
    agrees deletes | same '2 snapshots agree'
}
