#!/usr/bin/env bats
# What keeps an Iceberg table that is written often small: expiry on commit, and merging small files.

load helpers

KEPT=history.expire.min-snapshots-to-keep
LIST=t/data/_expired/000000000000001-old.avro

newest() {
    echo "t/metadata/v$(<t/metadata/version-hint.text).metadata.json"
}

# edit STATEMENTS: changes the newest metadata, as another engine might have.
edit() {
    python3 -c "import json, sys; m = json.load(open(sys.argv[1])); $1; json.dump(m, open(sys.argv[1], 'w'))" "$(newest)"
}

# each VERB FIRST LAST OPTION...: a commit for each of those ids.
each() {
    local id
    for ((id = $2; id <= $3; id++)); do etable "$1" t --format iceberg "${@:4}" <<<"{\"id\":$id}"; done
}

ids() {
    etable read t --to csv "$@" | tail -n +2
}

data_files() {
    find t/data -name '*.parquet' | wc -l
}

# write_list SNAPSHOT_ID PATH: a list of one expired file.
write_list() {
    mkdir -p "${LIST%/*}"
    PYTHONPATH=$ROOT/tests python3 -B - "$@" >$LIST <<'END'
import json, sys
from paimon_table import MARKER, avro_record, encode
header = [2, "avro.schema", json.dumps(avro_record("expired", path="string")), "snapshots", f"[{sys.argv[1]}]", 0]
record = encode(sys.argv[2])
sys.stdout.buffer.write(b"Obj\1" + encode(header) + MARKER + encode([1, len(record)]) + record + MARKER)
END
}

@test "a new table shows its bounds, and a version that has gone names them" {
    each append 1 1 --app a --txn 7
    etable info t | jq -r ".retention | .\"etide.expire-on-commit\", .\"$KEPT\"" | same true 100
    fails 1 'whole number' -- etable alter t --property $KEPT=many
    fails 1 'true or false' -- etable alter t --property etide.expire-on-commit=yes
    etable alter t --property $KEPT=3
    each append 3 14
    etable log t | jq .version | same 12 13 14
    for option in '--snapshot 11' '--as-of 2020-01-01T00:00:00Z'; do
        # shellcheck disable=SC2086
        fails 1 etide.expire-on-commit $KEPT -- etable read t $option
    done
    fails 1 'has expired' $KEPT -- etable changes t --since 11
    etable changes t --since 12 --to csv | same id,_op 13,c 14,c
    fails 0 'before 12 have expired' -- etable changes t --since 0
    each append 99 99 --app a --txn 7
    ids | same 1 {3..14}
}

@test "a table without our property, or with gc.enabled false, loses no history" {
    for change in "del m['properties']['etide.expire-on-commit']" "m['properties']['gc.enabled'] = 'false'"; do
        rm -rf t
        each append 1 1
        edit "m['properties']['$KEPT'] = '1'; $change"
        each append 2 13
        etable log t | wc -l | same 13
    done
}

@test "the files of expired snapshots wait for readers, and then a commit or an expiry removes them" {
    each replace 1 1
    etable alter t --property $KEPT=2
    cp "$(newest)" reader.json
    each replace 3 13
    etable info t | jq .oldest_version | same 12
    etable expire t | same
    cp reader.json t/metadata/reader.metadata.json
    etable read t/metadata/reader.metadata.json | same '{"id":1}'
    rm t/metadata/reader.metadata.json
    data_files | same 12

    etable alter t --property etide.keep-expired-files-ms=0
    each replace 15 24
    data_files | same 2
    find t/data/_expired -type f | same
    find t/metadata -name 'snap-*' | wc -l | same 2
    ids --snapshot 23 | same 23

    etable alter t --property etide.keep-expired-files-ms=
    each replace 26 35
    etable expire t --older-than 0s -o /dev/null
    data_files | same 1
    find t/{data/_expired,metadata/manifests} -type f -not -name '*-m*.avro' | wc -l | same 1
    ids | same 35
}

@test "the files of an expiry that was cut short wait for readers too, and a later commit removes them" {
    each replace 1 1
    etable alter t --property $KEPT=1
    each replace 3 11
    # The expiry after the next commit is committed, and then fails on this.
    mkdir -p t/data/_expired
    echo damaged >t/data/_expired/000000000000001-old.intent.avro
    fails 0 'list of expired snapshots is damaged' -- etable replace t <<<'{"id":12}'
    rm t/data/_expired/*-old.intent.avro
    etable log t | jq .version | same 12
    etable expire t | same
    data_files | same 11
    etable expire t --older-than 0s --dry-run | grep -c 'parquet.*"expired"' | same 10
    # To a slow run on S3, whose metadata is from before those snapshots, they have not expired.
    edit "m['last-sequence-number'] = 5"
    etable expire t --older-than 0s --dry-run | jq 'select(.reason == "expired")' | same
    edit "m['last-sequence-number'] = 12"

    etable alter t --property etide.keep-expired-files-ms=0
    each replace 14 23
    data_files | same 1
    find t/metadata -name 'snap-*' | wc -l | same 1
    find t/data/_expired -type f | same
    ids | same 23
}

@test "tags, branches and staged snapshots keep their files through expiry on commit" {
    each replace 1 6
    edit "s = m['snapshots']; ids = [each['snapshot-id'] for each in s]
s[5]['parent-snapshot-id'] = ids[3]
m['properties'].update({'$KEPT': '1', 'etide.keep-expired-files-ms': '0'})
m['refs'].update(one={'type': 'tag', 'snapshot-id': ids[0]}, side={'type': 'branch', 'snapshot-id': ids[3]},
    two={'type': 'tag', 'snapshot-id': ids[1], 'max-ref-age-ms': 1})"
    each replace 7 16
    for id in 1 2 4 5 16; do ids --snapshot $id | same $id; done
    fails 1 'has expired' -- etable read t --snapshot 3
    data_files | same 5
}

@test "a list of expired files removes nothing that the table has, or that is outside it" {
    each append 1 1
    etable alter t --property $KEPT=1 --property etide.keep-expired-files-ms=0
    write_list "$(etable info t | jq -r .snapshot_id)" "$(cd t && echo data/*.parquet)"
    edit "m['refs']['pin'] = {'type': 'tag', 'snapshot-id': m['current-snapshot-id']}"
    each append 3 13
    ids | same 1 {3..13}
    [[ ! -e $LIST ]]
    write_list 1 ../monday.csv
    each append 14 24 2>warnings
    grep -q 'list of expired files is damaged' warnings
    [[ -e monday.csv ]]
}

@test "small files are merged by a snapshot of their own, which changes no row and no order" {
    each append 1 50 --mode merge-on-read --partition-by 'truncate(100,id)'
    etable alter t --property etide.merge-small-files=false
    each append 52 52
    etable alter t --property etide.merge-small-files=
    each append 54 54 --app a --txn 1
    etable log t --fields version,operation,rows_added,files_removed --to csv | tail -2 | same 54,replace,0,51 55,append,1,0
    ids | same {1..50} 52 54
    etable changes t --since 53 --version-field v --to csv | same id,_op,v 54,c,55
    etable offsets t --snapshot 54 | same
    etable offsets t | jq .offset | same 1
}

@test "small files with position deletes are merged too" {
    for id in {1..52}; do
        rows "{\"id\":$id}" '{"id":0}' | etable merge t -k id --format iceberg --mode merge-on-read
    done
    (($(etable info t | jq .files) < 10))
    ids | sort -n | same {0..52}
}

@test "finishing an expiry that was cut short warns of a manifest that is damaged, and not of one that is gone" {
    each replace 1 1
    local first=(t/metadata/manifests/*-m0.avro) list
    list=$(find t/metadata -name "snap-*")
    etable alter t --property $KEPT=1
    each replace 3 11
    mkdir -p t/data/_expired
    echo damaged >t/data/_expired/000000000000001-old.intent.avro
    fails 0 'list of expired snapshots is damaged' -- etable replace t <<<'{"id":12}'
    rm t/data/_expired/*-old.intent.avro

    echo damaged >"${first[0]}"
    fails 0 'may be left' "${first[0]##*/}" -- etable expire t --older-than 0s --dry-run
    rm "${first[0]}"
    etable expire t --older-than 0s --dry-run 2>&1 >/dev/null | same
    rm "$list"
    etable expire t --older-than 0s 2>&1 >/dev/null | same
}
