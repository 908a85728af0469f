#!/usr/bin/env bats
# Reading Iceberg tables, which iceberg_table.py makes.

load helpers

# make_tables: runs the Python on stdin, with that module's names.
make_tables() {
    PYTHONPATH=$ROOT/tests python3 -BS -c "from iceberg_table import *
$(cat)"
}

# values COMMAND...: its rows on one line, without their names.
values() {
    "$@" --to csv | tail -n +2 | paste -sd ' '
}

# Flink's way: a commit deletes the older rows of its keys by equality, and its own by position.
make_upserts() {
    make_tables <<'PY'
t = Table("t", "id long, v string")
t.commit(t.data([(1, "a"), (2, "b"), (3, "c")]))
new = t.data([(2, "x"), (4, "d"), (2, "y"), (3, "c")])
t.commit(new, t.equality("id", [(2,), (3,), (4,)]), t.positions([(new, 0)]))
t.commit(t.equality("id", [(1,)]))
PY
}

# edit FILE FILTER: changes a JSON file with jq.
edit() {
    jq -c "$2" "$1" >edited
    mv edited "$1"
}

@test "an upsert table is read, listed and followed" {
    make_upserts
    values etable read t | same '4,d 2,y 3,c'
    values etable read t --snapshot 1 | same '1,a 2,b 3,c'
    values etable read t --snapshot 1002 | same '1,a 4,d 2,y 3,c'
    values etable read t --as-of 1970-01-03T12:00Z | same '1,a 4,d 2,y 3,c'
    values etable log t --fields version,snapshot_id,rows_added,rows_deleted | same '1,1001,3,0 2,1002,4, 3,1003,0,'
    values etable info t --fields version,files,rows,deleted_rows,features,snapshot_id | same 3,2,3,4,iceberg-v2,1003
    etable offsets t | same
    values etable changes t --since 1 --version-field at | tr ' ' '\n' | sort | same 1,a,d,3 2,y,u,2 4,d,c,2
    values etable changes t --since 1002 | same 1,a,d
    etable changes t --since -1 | ededup-upsert -k id --fields id,v | sort | diff <(etable read t | sort) -
    fails 1 'version or snapshot 9 does not exist' -- etable read t --snapshot 9
    fails 1 'before the oldest version' -- etable read t --as-of 1970-01-01
    fails 0 'before its first snapshot' -- etable read t --snapshot 0
}

@test "every filter, a model and lineage take a table by its folder or by a metadata file" {
    make_upserts
    for name in t t/metadata/v3.metadata.json; do
        values ewindow -a count,sum:id "$name" | same 3,9
        values ejoin -k id -w "$name" --fields id "$name" | same '4 2 3'
        rm -f events
        ETIDE_LINEAGE=events eselect "$name" -o out
        ETIDE_LINEAGE=events etable read "$name" -o out
        ETIDE_LINEAGE=events etable info "$name" -o out
        jq -r '.inputs[].name' events | uniq -c | xargs | same "3 $PWD/t"
        rows "source: $name" 'metrics: {total: {sum: id}}' 'rollups: {all: {metrics: [total]}}' >model.yaml
        values emetric query model.yaml total | same 9
        emetric sql model.yaml total | grep -q 'FROM "t"'
    done
    values eselect t/metadata/v1.metadata.json | same '1,a 2,b 3,c'
    (cd t/metadata && values eselect v1.metadata.json) | same '1,a 2,b 3,c'

    mv t/metadata/v[23].metadata.json .
    rows 'source: t' 'metrics: {total: {sum: id}}' 'rollups: {all: {metrics: [total]}}' >model.yaml
    emetric refresh model.yaml -o /dev/null
    mv v[23].metadata.json t/metadata
    values emetric refresh model.yaml --fields action | same updated
    values emetric query model.yaml total | same 9

    echo '{"camera": "x"}' >photo.metadata.json
    values eselect photo.metadata.json | same x
}

@test "a delete reaches only its own partition, unless it is an equality delete that has none" {
    make_tables <<'PY'
t = Table("t", "id long, shop string", "identity shop")
north, south = (t.data([(i, shop) for i in range(1, 5)], shop) for shop in "ns")
t.commit(north, south)
t.commit(t.equality("id", [(1,)], "n"), t.positions([(south, 1), ({"file_path": "gone"}, 0)], "s"))
t.set_partitions("truncate[1] shop")
t.commit(t.equality("id", [(3,)], "n"))
t.set_partitions()
t.commit(t.equality("id", [(4,)]))
PY
    values etable read t | same '2,n 3,n 1,s 3,s'
}

@test "equality deletes match nulls, and columns that were widened, added, dropped or nested" {
    make_tables <<'PY'
t = Table("t", "id int, a string, b string")
t.commit(t.data([(1, None, "x"), (2, "", "x"), (3, "ab", "c"), (4, "a", "bc"), (5, "q\"", "z"), (6, "k", "k")]))
t.commit(t.equality("a b", [(None, "x"), ("a", "bc")]), t.equality("a", [("q\"",)]))
t.set_columns(fields_of("id long, 4:late long"))
t.commit(t.equality("id late", [(6, None), (2, 0)]))

t = Table("nested", "id long")
t.set_columns([*t.fields, {"id": 2, "name": "s", "type": {"type": "struct", "fields": fields_of("3:x long, 4:y long")}}])
t.commit(t.data([(1, None), (2, (None, 1)), (3, (7, 1)), (4, (8, 7))]))
t.commit(t.equality("s", [((None, 5),), ((7, 5),)]) | {"equality_ids": [3]})
PY
    values etable read t | same '2, 3,'
    values etable read nested --fields id | same 4
}

@test "a deletion vector takes the place of position deletes, and a compaction changes no rows" {
    make_tables <<'PY'
t = Table("t", "id long", version=3)
a, b = t.data([(1,), (2,), (3,)]), t.data([(4,), (5,)])
t.commit(a, b, t.positions([(a, 0), (b, 0)]))
vector = t.vector(a, [1])
t.commit(vector)
t.commit(t.data([(1,), (3,)]), remove=[a, vector], operation="replace")
PY
    values etable read t --snapshot 1 | same '2 3 5'
    values etable read t --snapshot 2 | same '1 3 5'
    etable read t --snapshot 2 --explain | jq -c "[.rows, .deleted]" | same '[2,1]' '[null,null]'
    values etable read t | same '5 1 3'
    etable changes t --since 2 | same
    printf x | dd of="$(echo t/data/*.puffin)" bs=1 seek=30 conv=notrunc status=none
    fails 1 'deletion vector of "data/1.parquet" is damaged' -- etable read t --snapshot 2
    truncate -s 10 t/data/*.puffin
    fails 1 'deletion vector of' -- etable read t --snapshot 2
}

@test "random upserts give the rows of a replay, with any memory and threads" {
    make_tables <<'PY'
import random
random.seed(18)
t, now = Table("t", "key string, part long, n long", "identity part"), {}
for commit in range(6):
    files = []
    for part in range(2):
        keys = [f"key-{random.randrange(400)}" * random.choice([1, 1, 9]) for _ in range(150)]
        gone, rows = keys[:40], [(key, part, random.randrange(3)) for key in keys[40:]]
        data, last = t.data(rows, part), {row[0]: i for i, row in enumerate(rows)}
        files += [data, t.equality("key", [(key,) for key in keys], part),
                  t.positions([(data, i) for i, row in enumerate(rows) if last[row[0]] != i], part)]
        now = {key: row for key, row in now.items() if key[1] != part or key[0] not in gone}
        now |= {row[:2]: row for row in rows}
    t.commit(*files)
Path("expected").write_text("".join(sorted("%s,%d,%d\n" % row for row in now.values())))
PY
    for options in '' '--memory 1 -j1' '--memory 8K -j4' '--memory 64K -j3'; do
        # shellcheck disable=SC2086
        etable read t $options --to csv | tail -n +2 | LC_ALL=C sort | diff expected -
    done
    etable changes t --since -1 -k key,part | ededup-upsert -k key,part --fields key,part,n --to csv |
        tail -n +2 | LC_ALL=C sort | diff expected -
}

@test "columns go by id, and then by partition, name mapping and default" {
    make_tables <<'PY'
t = Table("t", "a int, b string, c float")
t.commit(t.data([(1, "x", 0.5)]))
t.set_columns(fields_of("3:c double, 1:b long, 4:a string"))
t.save()

t = Table("hive", "id long, shop string, note string", "identity shop", version=3)
t.fields[2]["initial-default"] = "none"
t.metadata["properties"]["schema.name-mapping.default"] = '[{"field-id": 1, "names": ["id", "old"]}]'
bare = [{"id": None, "name": "old", "type": "long"}]
t.commit(t.data([(1,)], "n", fields=bare), t.data([(2,)], None, fields=bare), t.data([(3, "s", None)], "s"))

def struct(number, name, fields, **more):
    return {"id": number, "name": name, "type": {"type": "struct", "fields": fields}, **more}
def default(column, value):
    return fields_of(column)[0] | {"initial-default": value}
t = Table("defaults", "id long", version=3)
t.set_columns([struct(1, "s", fields_of("2:x long"))])
t.commit(t.data([((1,),), (None,)]))
t.set_columns([struct(1, "s", [*fields_of("2:x long"), default("3:day date", "2026-03-02")]),
               struct(4, "p", [default("5:y -", "1.50") | {"type": "decimal(4, 2)"}], **{"initial-default": {}}),
               default("6:bytes fixed[2]", "00ff"), *fields_of("7:later unknown")])
t.save()
PY
    etable read t | same '{"c":0.5,"b":1,"a":null}'
    etable read t --snapshot 1 | same '{"a":1,"b":"x","c":0.5}'
    values etable read hive | same '1,n,none 2,,none 3,s,'
    values eselect hive --where "note = 'none' and shop is null" --fields id | same 2
    etable read defaults | same '{"s":{"x":1,"day":"2026-03-02"},"p":{"y":1.50},"bytes":"AP8=","later":null}' \
        '{"s":null,"p":{"y":1.50},"bytes":"AP8=","later":null}'
    values ewindow -a sum:p.y,count:s.day defaults | same 3.00,1
    edit hive/metadata/v1.metadata.json '.properties = {}'
    fails 1 'have no field ids' schema.name-mapping.default -- etable read hive
}

@test "nanoseconds are kept, and a date that has become a timestamp is one in bounds and deletes too" {
    make_tables <<'PY'
DAY = 86_400 * 10 ** 9
t = Table("t", "at date", version=3)
t.commit(t.data([(1,), (2,)], bounds=True))
t.set_columns(fields_of("at timestamp_ns"))
t.commit(t.data([(3 * DAY + 1,)], bounds=True), t.equality("at", [(DAY,)]))
PY
    values etable read t | same '1970-01-03T00:00:00.000 1970-01-04T00:00:00.000000001'
    values eselect t --where "at = '1970-01-03'" | same 1970-01-03T00:00:00.000
    values etable read t --where "at > '1970-01-04'" --explain | grep -oE 'read|pruned' | same pruned read
}

@test "--where rules files out by their bounds, and by partitions of each kind" {
    # The specification hashes 34 to 2017239379 and "iceberg" to 1210000089, which leave 3 and 1 by 4.
    make_tables <<'PY'
DAY = 86_400_000_000
t = Table("t", "id long, name string, at timestamptz")
t.commit(t.data([(1, "a", None), (5, "b", None)], bounds=True, name="bounds"))
for spec, row, values in [(["bucket[4] id", "bucket[4] name"], (34, "iceberg", 0), [3, 1]),
                          (["truncate[10] id", "truncate[2] name", "month at"], (-1, "zürich", 40 * DAY), [-10, "zü", 1]),
                          (["identity name", "day at", "zorder id"], (7, "c", -3 * DAY), ["c", -3, 0])]:
    t.set_partitions(*spec)
    t.commit(t.data([row], *values, name=spec[0].split()[0].split("[")[0]))
t = Table("buckets", "id long, name string", "bucket[4] id", "bucket[4] name")
t.commit(*(t.data([(0, "")], i, i, name=str(i)) for i in range(4)))
PY
    kept() { etable read t --explain --where "$1" | sed -n 's/{"file":"\(.*\)","status":"read".*/\1/p' | paste -sd ' '; }
    values etable read buckets --where 'id = 34' --explain | grep -o '[0-9],read' | same 3,read
    values etable read buckets --where "name in ('iceberg')" --explain | grep -o '[0-9],read' | same 1,read
    kept 'id = 34' | same 'bucket identity'
    kept 'id in (3, -10)' | grep -q '^bounds.* truncate identity$'
    kept 'id < -10' | same 'bucket identity'
    kept "name = 'iceberg'" | same bucket
    kept "name > 'zü'" | same 'bucket truncate'
    kept "at >= '1970-02-28T23:59:59Z'" | same 'bucket truncate'
    kept "at >= '1970-03-01'" | same bucket
    kept "at < '1970-01-01'" | same 'bucket identity'
    kept 'name is null' | same ''
    values eselect t --where "id = 34 and name = 'iceberg'" --fields id | same 34
    values eselect t --where "id + 1 = 35 or date(at) = '1970-02-10'" --fields id | same '34 -1'
    values etable info t --fields partition_by | same '"name,day(at),zorder(id)"'
}

@test "versions survive a rollback and an expiry, and those of format 1 are times" {
    make_tables <<'PY'
t = Table("t", "id long")
a, b, c = (t.data([(i,)]) for i in (1, 2, 3))
first = t.commit(a)
t.commit(b)
t.live = [a]
t.turn_to(first, 2.5)
t.commit(c)
del t.metadata["snapshots"][0]
t.save()

t = Table("old", "id long", version=1)
t.commit(t.data([(1,)]))
t.commit(t.data([(2,)]))
t.metadata |= {"schema": t.metadata.pop("schemas")[0], "partition-spec": t.metadata.pop("partition-specs")[0]["fields"]}
del t.metadata["snapshots"][0]["manifest-list"]
t.metadata["snapshots"][0]["manifests"] = [t.location + "/metadata/manifest-2.avro"]
t.save()
Table("empty", "id long").save()
PY
    values etable log t/metadata/v4.metadata.json --fields version | same '1 3'
    values etable read t/metadata/v4.metadata.json --as-of 1970-01-03T06:00Z | same '1 2'
    values etable read t/metadata/v4.metadata.json --as-of 1970-01-03T18:00Z | same 1
    values etable changes t --since 2 | same '2,d 3,c'
    values etable changes t --since -1 | same '1,c 3,c'
    fails 1 'has expired' -- etable changes t --since 1
    fails 1 'rolled back' -- etable changes t --since -1 --snapshot 2
    values etable log old --fields version | same '86400000 172800000'
    values etable read old --snapshot 1001 | same 1
    values etable changes old --since 86400000 | same 2,c
    etable read empty --to csv | same id
    etable changes empty --since -1 | same
}

@test "paths have no escapes, and those outside the table's location stay as they are" {
    make_tables <<'PY'
t = Table("t", "id long", location="file:///was/here/")
t.location = "file:/was/here"
odd = t.data([(1,), (2,)], name="data/z%C3%BC+/a.parquet")
away = t.data([(3,)], name="../away.parquet") | {"file_path": f"file://{Path.cwd()}/away.parquet"}
t.commit(odd, away, t.positions([({"file_path": odd["file_path"].replace("file:", "hdfs://host")}, 0)]))
t.commit(t.data([(4,)]) | {"file_path": "gs://user:secret@bucket/a.parquet"})
PY
    values etable read t --snapshot 1 | same '2 3'
    fails 1 '"gs" storage' -- etable read t
    run ! grep secret "$BATS_TEST_TMPDIR/stderr"
}

@test "the newest metadata is found, and a doubt about it is never silent" {
    make_upserts
    cd t/metadata
    id=1b4e28ba-2fa1-11d2-883f-0016d3cca427
    echo 1 >version-hint.text
    echo '{' >$id.metadata.json
    gzip -c v3.metadata.json >v3.gz.metadata.json && rm v3.metadata.json
    values etable info .. --fields version 2>&1 | same 3
    echo 4 >version-hint.text
    fails 1 'version-hint.text names version 4' -- etable read ..
    rm version-hint.text

    mv v1.metadata.json 00000-$id.metadata.json
    fails 1 either v3.gz.metadata.json 00000- -- etable read ..
    rm v3*
    mv v2.metadata.json 00001-$id.metadata.json
    fails 0 00001- 'may be of a commit that failed' -- eselect ..
    cp 00000-$id.metadata.json 00001-${id/1/2}.metadata.json
    fails 1 either "00001-$id" "00001-${id/1/2}" -- etable read ..
    echo 00001-$id >version-hint.text
    values etable info .. --fields version 2>&1 | same 2
    rm version-hint.text
    mv 00001-${id/1/2}.metadata.json 00000-${id/1/2}.metadata.json
    fails 1 'more than one table' -- etable read ..
}

@test "damaged metadata is an error" {
    make_upserts
    mv t sound
    damaged() {
        rm -rf t && cp -r sound t
        "${@:2}"
        fails 1 "$1" -- etable read t -o out
        [[ ! -e out ]]
    }
    # cut_block FILE: takes the last block off an Avro file.
    cut_block() { truncate -s $(($(grep -abo -e -the-file-marker "$1" | tail -2 | head -1 | cut -d: -f1) + 16)) "$1"; }
    json=t/metadata/v3.metadata.json list=t/metadata/list-13.avro data=t/metadata/manifest-11.avro
    damaged 'is not JSON' truncate -s -1 $json
    damaged 'is not among its snapshots' edit $json '.["current-snapshot-id"] = 7'
    damaged 'no valid current-snapshot-id' edit $json '.["current-snapshot-id"] = "1003"'
    damaged 'branch main' edit $json '.refs.main["snapshot-id"] = 1001'
    damaged 'has no manifest-list' edit $json 'del(.snapshots[2]["manifest-list"])'
    damaged 'no valid current-schema-id' edit $json '.["current-schema-id"] = 7'
    damaged 'has the id of another' edit $json '.schemas[0].fields[1].id = 1'
    damaged 'initial-default' edit $json '.schemas[0].fields[0]["initial-default"] = "x"'
    damaged 'which no schema of the table has' edit $json '.schemas[0].fields[0].id = 7'
    damaged 'no partition spec 0' edit $json '.["partition-specs"][0]["spec-id"] = 1 | .["default-spec-id"] = 1'
    damaged 'No such file' rm $list
    damaged 'manifest list is damaged' truncate -s -1 $list
    damaged 'total-delete-files is 3' cut_block $list
    damaged 'has no field manifest_path' cp $data $list
    damaged 'No such file' rm $data
    damaged 'manifest is damaged' truncate -s 0 $data
    damaged 'has 1 files, and the manifest list says 2' cut_block $data
    damaged 'content is not that of its manifest' cp t/metadata/manifest-12.avro $data
    damaged 5.parquet rm t/data/5.parquet
    damaged 'has no column "file_path"' cp t/data/5.parquet t/data/6.parquet
    damaged 'has 3 rows, and its manifest says 4' cp t/data/1.parquet t/data/4.parquet
}

@test "what cannot be read is refused by name" {
    make_tables <<'PY'
for name, change in {"orc": {"file_format": "ORC"}, "secret": {"key_metadata": b"key"}}.items():
    t = Table(name, "id long")
    t.commit(t.data([(1,)]) | change)
t = Table("avro", "id long")
t.commit(t.data([(1,)]))
t.commit(t.equality("id", [(1,)]) | {"file_format": "AVRO"})
t = Table("twice", "id long")
t.commit(*[t.data([(1,)])] * 2)
Table("variant", "v variant", version=3).save()
Table("geometry", "g geometry(srid:4326)", version=3).save()
Table("future", "id long", version=4).save()
PY
    fails 1 '"ORC"' -- etable read orc
    values etable log orc --fields version | same 1
    fails 1 '"AVRO"' -- eselect avro
    fails 1 encryption -- etable read secret
    fails 1 'listed twice' -- etable read twice
    fails 1 '"v" has the type "variant"' -- etable read variant
    fails 1 'geometry(srid:4326)' -- etable read geometry
    fails 1 'format version 4' -- etable read future
}
