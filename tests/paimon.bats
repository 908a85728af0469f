#!/usr/bin/env bats
# Reading Paimon tables. paimon_table.py writes them, and the expected rows follow from Paimon's rules.

load helpers

# On the path there may be a script that takes longer to find Python than a table takes to write.
setup_file() {
    PYTHON=$(python3 -c 'import sys; print(sys.executable)')
    export PYTHON
}

# paimon DIR LINE...: see paimon_table.py. A line may hold several, with " | " between them.
paimon() {
    rows "${@:2}" | sed 's/ | /\n/g' | "$PYTHON" -BS "$ROOT/tests/paimon_table.py" "$1"
}

# set_option NAME=VALUE: gives the first schema of t that option, in place of the last that this gave.
set_option() {
    [[ -e schema ]] || cp t/schema/schema-0 schema
    sed "s/\"options\": {/&\"${1%%=*}\": \"${1#*=}\", /; s/, }/}/" schema >t/schema/schema-0
}

cells() {
    "$@" --to csv | tail -n +2
}

# Files 0 and 1 overlap, and 2 stands alone. Version 3 compacts the first two.
stock() {
    paimon "$1" 'columns id BIGINT NOT NULL; n INT; ts TIMESTAMP(3) WITH LOCAL TIME ZONE | key id' \
        'file | +I [1,10,"2026-03-02T09:00:00Z"] | +I [2,20,null] | +I [3,30,null] | commit' \
        'file | +U [1,1,"2026-03-02T10:00:00.5Z"] | -D [2,20,null] | file | +I [7,70,null] | commit' "${@:2}"
}

@test "random tables are what a model of each engine says, and so are their changes" {
    "$PYTHON" -BS "$ROOT/tests/paimon_model.py" tables
}

@test "every verb that reads, and every filter, sees the merged rows" {
    stock t 'remove 0 | remove 1 | file level=5 | +I [1,1,"2026-03-02T10:00:00.5Z"] | +I [3,30,null] | commit COMPACT'
    for choice in '' '--snapshot 2' '--as-of 2026-03-02T09:02:59Z'; do
        # shellcheck disable=SC2086 # An option and its value.
        cells etable read t $choice | same 1,1,2026-03-02T10:00:00.500Z 3,30, 7,70,
    done
    cells etable read t --snapshot 1 --fields n | same 10 20 30
    cells etable log t --fields version,time,operation,files_added,files_removed | same \
        1,2026-03-02T09:01:00.000Z,APPEND,1,0 2,2026-03-02T09:02:00.000Z,APPEND,2,0 3,2026-03-02T09:03:00.000Z,COMPACT,1,2
    cells etable info t --snapshot 2 --fields files,rows,features | same 3,,key=id
    cells etable info t --fields version,files,rows | same 3,2,3
    etable offsets t | same

    rm t/snapshot/snapshot-3 t/snapshot/LATEST
    cells ewindow t -a count,sum:n | same 3,101
    cells ewindow t --where 'ts is not null' -t ts --tumble 1h --fields window_start,count | same 2026-03-02T10:00:00.000Z,1
    rows id 2 3 | cells ejoin -k id -w t --fields id,n | same 2, 3,30
    ETIDE_LINEAGE=events eselect t -o out.parquet
    jq -r '.inputs[].name' events | sort -u | same "$PWD/t"
    etable append copy out.parquet
    etable info copy | jq -r .schema | same 'id long, n integer, ts timestamp'

    rm t/snapshot/snapshot-1
    fails 1 'version 1 has expired' -- etable changes t --since 0
    fails 1 'version 9 is not there; the table has 2 to 2' -- etable read t --snapshot 9
}

@test "every job gives what it does for the same rows as Parquet" {
    local columns='id BIGINT NOT NULL; ts TIMESTAMP(3) WITH LOCAL TIME ZONE; user STRING; shop STRING; amount DECIMAL(6, 2)'
    eselect clicks.ndjson -k id --limit 1 --fields id,ts,user,shop,amount | eselect --sort id \
        --schema 'ts timestamp, amount decimal(6,2)' -o plain.parquet
    eselect plain.parquet | sed -E 's/"[a-z]+"://g; y/{}/[]/; s/^/+I /' >records
    paimon t "columns $columns | key id | file" "$(sed -n '1~2p' records)" file "$(sed '1~4d' records)" commit
    while read -ra job -u 9; do
        "${job[@]}" plain.parquet >expected
        "${job[@]}" t | diff expected -
    done 9< <(every_job)
}

@test "files that are merged are pruned only by their keys, and others by any column" {
    stock t
    statuses() {
        cells etable read t --explain --where "$1" | cut -d, -f2 | paste -sd ' '
    }
    statuses 'n = 10' | same 'read read pruned'
    statuses 'id > 3' | same 'pruned pruned read'
    statuses 'id = 3' | same 'read read pruned'
    eselect t --where 'n = 10 or n = 20' | same
    for name in t/bucket-0 't/bucket-0/*.parquet' 't/*/*.parquet'; do
        eselect "$name" 2>&1 >/dev/null | grep -q ' is a table, and reading its files directly'
    done
}

@test "every verb that writes refuses a Paimon table, and leaves it as it is" {
    stock t
    cp -r t before
    rows id,n 1,1 >new.csv
    for verb in 'append t new.csv' 'replace t new.csv' 'merge t -k id new.csv' 'delete t --where id=1' 'compact t' \
        'update t --set n=0 --where id=1' 'alter t --drop n' 'restore t --snapshot 1' 'checkpoint t' 'expire t'; do
        # shellcheck disable=SC2086 # A verb and its arguments.
        fails 1 't: this is a Paimon table, which can only be read' -- etable $verb
    done
    fails 1 'the format paimon' -- etable append t --format iceberg new.csv
    fails 1 'is a table' -- eselect new.csv --partition-by id -o t/part.csv
    diff -r before t
}

@test "sequence fields order a key's records, with nulls first in either direction" {
    paimon t 'columns id INT NOT NULL; at STRING; v INT | key id | option sequence.field=at' \
        'file | +I [1,"b",1] | +I [2,"b",1] | +I [3,"b",1] | +I [4,"b",1]' \
        'file | +U [1,"a",2] | +U [2,null,2] | -D [3,"a",2] | +U [4,"b",2] | commit'
    cells etable read t | same 1,b,1 2,b,1 3,b,1 4,b,2
    set_option sequence.field.sort-order=descending
    cells etable read t | same 1,a,2 2,b,1 4,b,2
    set_option ignore-delete=true
    cells etable read t --fields id | same 1 2 3 4
}

@test "first-row and deletion vectors of both widths hide level 0 until it is compacted" {
    paimon first 'columns id INT NOT NULL; v INT | key id | option merge-engine=first-row' \
        'file level=1 | +I [1,1] | file | +I [2,1] | commit | move 1 2 | file | +I [1,2] | commit COMPACT'
    cells etable read first --snapshot 1 | same 1,1
    cells etable read first | same 1,1 2,1

    paimon t 'columns id INT NOT NULL; v INT | key id | option deletion-vectors.enabled=true' \
        'file level=5 | +I [1,1] | +I [2,1] | +I [3,1] | file level=4 | +I [4,1] | +I [5,1] | commit COMPACT' \
        'file level=3 | +U [2,2] | vector 0 1,2 | vector 1 0 wide | file | +U [1,3] | commit COMPACT'
    cells etable read t | same 1,1 2,2 5,1
    cells etable info t --fields rows,deleted_rows | same 3,3
    cells etable changes t --since 1 | same 2,2,u 3,1,d 4,1,d
    set_option deletion-vectors.merge-on-read=true
    cells etable read t | same 1,3 2,2 5,1

    cp t/index/index-0-2 vector
    printf '\7' | dd of=t/index/index-0-2 bs=1 seek=25 conv=notrunc status=none
    fails 1 'index-0-2 is damaged' checksum -- etable read t
    head -c 20 vector >t/index/index-0-2
    fails 1 'index-0-2 is damaged' 'cut short' -- etable read t
    cp t/index/index-1-1 t/index/index-0-2
    fails 1 'index-0-2 is damaged' -- etable read t
    rm t/index/index-0-2
    fails 1 index-0-2 -- etable read t
    cp t/manifest/index-manifest-2 whole
    cut_last_block t/manifest/index-manifest-2
    until etable read t 2>&1 >/dev/null | grep -q 'index-manifest-2 has no entries'; do
        (($(grep -abo -e -the-file-marker t/manifest/index-manifest-2 | wc -l) > 1))
        cut_last_block t/manifest/index-manifest-2
    done
    head -c -1 whole >t/manifest/index-manifest-2
    fails 1 'index-manifest-2 is damaged' -- etable read t
}

@test "an index manifest that ends with a full block may have been cut, and gets a warning" {
    paimon t 'columns id INT NOT NULL | key id | option deletion-vectors.enabled=true' \
        'file level=5 | +I [1] | +I [2] | vector 0 1 | commit COMPACT'
    cells etable read t 2>&1 | same 1
    # The one entry is a block. The same entry with a long name of its type is of no known index.
    "$PYTHON" -BS - "$ROOT/tests" <<'END'
import sys
sys.path.insert(0, sys.argv[1])
from paimon_table import MARKER, encode
path = "t/manifest/index-manifest-1"
header, block, _ = open(path, "rb").read().split(MARKER)
entry = block[2:].replace(encode("DELETION_VECTORS"), encode("H" * 64000))
open(path, "wb").write(header + MARKER + encode([1, len(entry)]) + entry + MARKER)
END
    fails 0 'index-manifest-1' 'full block' -- etable read t
}

@test "partial-update takes deletes only as its options say" {
    paimon t 'columns id INT NOT NULL; a INT; b INT; g INT | key id | option merge-engine=partial-update' \
        'file | +I [1,1,1,5] | +I [2,1,1,5] | +I [3,1,1,5] | file | -D [1,1,1,6] | -D [2,1,1,4] | +I [3,4,null,4]' \
        'file | +I [1,null,2,null] | commit'
    fails 1 'merge-engine partial-update does not accept' -- etable read t
    set_option partial-update.ignore-delete=true
    cells etable read t | same 1,1,2,5 2,1,1,5 3,4,1,4
    set_option partial-update.remove-record-on-delete=true
    cells etable read t | same 1,,2, 3,4,1,4
    set_option fields.g.sequence-group=a
    cells etable read t | same 1,,2,6 2,1,1,5 3,1,1,5
    cp t/schema/schema-0 schema
    set_option fields.a.aggregate-function=sum
    cells etable read t --fields a | same 0 0 5
    set_option partial-update.remove-record-on-sequence-group=g
    cells etable read t | same 1,,2, 2,1,1,5 3,1,1,5
}

# aggregating TYPE:FUNCTION...: the lines that begin a table with a column for each.
aggregating() {
    local columns='columns id INT NOT NULL' count=0 pair
    for pair; do
        columns+="; c$((++count)) ${pair%:*}"
        echo "option fields.c$count.aggregate-function=${pair##*:}"
    done
    echo "$columns | key id | option merge-engine=aggregation"
}

@test "aggregate functions have Java's arithmetic" {
    paimon t "$(aggregating TINYINT:sum FLOAT:sum 'DECIMAL(20, 1):sum' 'DECIMAL(4, 1):product' INT:product STRING:min \
        DOUBLE:max BOOLEAN:bool_and BOOLEAN:bool_or INT:first_value INT:first_non_null_value INT:last_value \
        STRING:listagg 'ARRAY<INT>:collect')" 'option fields.c13.list-agg-delimiter=+' \
        'file | +I [1,100,16777216,"9999999999999999999.9",1.5,65536,"é",-1,true,false,null,null,1,"a",[1]]' \
        'file | +I [1,100,1,0.1,-0.3,65537,"z","NaN",false,true,2,2,2,"",[]]' \
        'file | +I [1,null,1,null,null,null,null,5,null,null,3,3,null,"b",[2,null]] | commit'
    cells etable read t | same '1,-56,16777216.0,,-0.5,65536,z,NaN,false,true,,2,,a++b,"[1,2,null]"'

    # Release 2 passes over blank texts, and fails where a sum would wrap.
    sed -i 's/^{/{"uuid": "1", /' t/snapshot/snapshot-1
    cells eselect t --fields c13 | same a+b
    fails 1 'sum of the column "c1" overflows' -- etable read t
}

@test "retractions undo the functions that allow it, and others are refused" {
    paimon t "$(aggregating INT:sum INT:product INT:last_value INT:last_non_null_value INT:max)" \
        'file | +I [1,5,12,1,1,1] | -D [2,3,3,3,3,3] | -D [3,3,3,3,3,3]' \
        'file | -U [1,2,4,1,null,1] | +I [2,1,2,4,4,4] | commit'
    fails 1 'max of the column "c5" has a retraction' -- etable read t
    set_option fields.c5.ignore-retract=true
    cells etable read t | same 1,3,3,,1,1 2,-2,2,4,4,4
    set_option aggregation.remove-record-on-delete=true
    cells eselect t --fields id,c1 | same 1,3 2,1
    sed -i 's/"max"/"hll_sketch"/' t/schema/schema-0
    fails 1 'aggregate function hll_sketch is not supported for the column "c5"' -- etable read t
}

@test "columns are found by id, and cast where their types have changed" {
    paimon t 'columns id INT NOT NULL; a INT; b STRING; c DECIMAL(5, 2); d DOUBLE; e STRING; p ROW<8:x INT,9:y INT>' \
        'key id | file | +I [1,1,"old",1.25,1e7,"-7",{"x":1,"y":2}] | +I [2,2,"old",null,0.5,null,null]' \
        'file bucket=1 | +I [3,3,"old",-999.99,100,"8",null] | commit' \
        'columns 0:k INT NOT NULL; 2:a STRING; 1:b STRING; 3:c DECIMAL(4, 1); 4:d STRING; 5:e INT; 6:p ROW<9:x BIGINT,10:y INT>' \
        'key k | file | +I [2,"new","x",0.1,"y",1,{"x":3,"y":4}] | commit'
    etable read t | same '{"k":1,"a":"old","b":"1","c":1.3,"d":"1.0E7","e":-7,"p":{"x":2,"y":null}}' \
        '{"k":2,"a":"new","b":"x","c":0.1,"d":"y","e":1,"p":{"x":3,"y":4}}' \
        '{"k":3,"a":"old","b":"3","c":null,"d":"100.0","e":8,"p":null}'
    cells eselect t --where "b = '3'" --fields k | same 3
    cells etable read t --snapshot 1 --fields id,a | same 1,1 2,2 3,3

    # A change of columns makes no commit. This one drops `a`, and adds another of that name.
    sed 's/^{"version": 3, "id": 1/{"version": 3, "id": 2/; s/"id": 2, "name": "a"/"id": 11, "name": "a"/' \
        t/schema/schema-1 >t/schema/schema-2
    cells etable read t --fields k,a | same 1, 2, 3,
    sed -i 's/"b", "type": "STRING"/"b", "type": "DATE"/' t/schema/schema-2
    fails 1 'the column "b" has changed from INT to DATE' -- etable read t
}

@test "the folders of partitions of every type are found" {
    local columns='s STRING; e STRING; n INT; b BOOLEAN; i TINYINT; c DECIMAL(20, 2); f FLOAT; d DATE; t TIME(3); a TIMESTAMP(3); u TIMESTAMP(6)'
    local row='"a/b {long}"," ",null,true,-1,-0.50,0.0001,"1970-01-03","00:00:01.5","2026-03-02T09:00:00","1969-12-31T23:59:59.00001"'
    local start='s=a%2Fb %7Blong%7D/e=__DEFAULT_PARTITION__/n=__DEFAULT_PARTITION__/b=true/i=-1/c=-0.50/f=1.0E-4'
    local legacy=$start/d=2/t=1500/a=2026-03-02T09%3A00/u=1969-12-31T23%3A59%3A59.000010
    local newer="$start/d=1970-01-03/t=00%3A00%3A01.5/a=2026-03-02 09%3A00%3A00.000/u=1969-12-31 23%3A59%3A59.000010"
    local shown='a/b {long}, ,,true,-1,-0.50,0.0001,1970-01-03,00:00:01.500,2026-03-02T09:00:00.000,1969-12-31T23:59:59.000010'
    paimon t "columns id INT NOT NULL; $columns | partition s,e,n,b,i,c,f,d,t,a,u | key id,s,e,n,b,i,c,f,d,t,a,u" \
        "file folder='$legacy' | +I [1,$row] | file folder='$legacy' | +I [2,$row] | -D [3,$row] | commit"
    cells etable read t | same "1,$shown" "2,$shown"
    cells etable read t --explain --where "d > '1970-01-03'" | cut -d, -f2 | same pruned pruned
    mkdir -p "t/$newer"
    mv "t/$legacy/bucket-0" "t/$newer"
    set_option partition.legacy-name=false
    cells etable read t | same "1,$shown" "2,$shown"
}

@test "a table with no key has all its rows, wherever their files are" {
    paimon t 'columns n INT; tags ARRAY<STRING> | option index-file-in-data-file-dir=true' \
        "file external=file:$PWD/far.parquet | +I [2,[\"a\"]] | +I [2,null] | commit | file | +I [1,[]] | commit" \
        'vector 0 1 | commit | remove 1 | file | +I [1,[]] | commit COMPACT | remove 2 | commit OVERWRITE'
    mv t/bucket-0/data-0.parquet far.parquet
    etable read t --snapshot 2 | same '{"n":2,"tags":["a"]}' '{"n":2,"tags":null}' '{"n":1,"tags":[]}'
    cells etable changes t --since -1 --version-field v --fields n,_op,v | same 2,c,1 2,c,1 1,c,2 2,d,3 1,d,5

    rm -r t/snapshot t/manifest
    etable read t --to csv | same n,tags
}

@test "changes come from the changelog where there is one, and merge into the same table" {
    paimon t 'columns id INT NOT NULL; v INT | key id | option changelog-producer=input' \
        'file | +I [1,1] | +I [2,1] | +I [3,1] | commit | file | +U [1,3] | -U [2,1]' \
        'file changelog=1 | -U [1,1] | +U [1,2] | -U [1,2] | +U [1,3] | -U [2,1] | commit' \
        'remove 0 | remove 1 | file bucket=1 | +I [1,3] | file | +I [4,1] | commit OVERWRITE'
    cells etable changes t --since 1 --version-field at | same 1,2,u,2 1,3,u,2 2,1,d,2 1,3,d,3 3,1,d,3 4,1,c,3 1,3,c,3
    cells etable changes t --since 0 --where "_op = 'd'" --fields id | same 2 1 3
    etable changes t --since 0 | etable merge copy -k id
    ediff --check -k id t copy

    truncate -s -1 t/manifest/manifest-list-changelog-2
    fails 1 'manifest-list-changelog-2 is damaged' -- etable changes t --since 0
}

@test "a rollup is built again when merged files or columns change" {
    stock t 'file | +I [9,900,null] | commit'
    rows 'source: t' 'metrics: {total: {sum: n}}' 'rollups: {all: {metrics: [total]}}' >model.yaml
    mv t/snapshot later
    mkdir t/snapshot
    for step in 1:built:60 2:built:101 3:updated:1001; do
        IFS=: read -r version action total <<<"$step"
        cp "later/snapshot-$version" t/snapshot
        cells emetric query model.yaml total | same "$total"
        cells emetric refresh model.yaml --fields action | same "$action"
        cells emetric query model.yaml total | same "$total"
    done
    sed 's/"id": 0, "fields"/"id": 1, "fields"/; s/"id": 1, "name"/"id": 5, "name"/' t/schema/schema-0 >t/schema/schema-1
    emetric query model.yaml total | same '{"total":null}'
}

# damaged TEXT COMMAND...: once the command has been run in a copy of the table, reading must fail and say that.
damaged() {
    rm -rf t
    cp -r sound t
    (cd t && "${@:2}")
    fails 1 "$1" -- etable read t
}

@test "the manifests of Paimon 0.9, whose entries are unions, are read" {
    paimon t 'release 0 | columns id INT NOT NULL; v INT | key id' 'file | +I [1,1] | +I [2,1] | commit' 'file | +U [1,2] | commit'
    cells etable read t | same 1,2 2,1
}

# cut_last_block FILE: what is left is sound Avro.
cut_last_block() {
    truncate -s "$(($(grep -abo -e -the-file-marker "$1" | tail -2 | head -1 | cut -d: -f1) + 16))" "$1"
}

@test "damaged metadata is an error, and never fewer rows" {
    stock sound
    damaged 'snapshot-2 is damaged' truncate -s 40 snapshot/snapshot-2
    damaged 'its id is not 2' cp snapshot/snapshot-1 snapshot/snapshot-2
    damaged 'no valid deltaManifestList' sed -i 's|"manifest-list-delta|"../&|; s|/"|/|' snapshot/snapshot-2
    damaged 'LATEST names snapshot 2, which is missing' rm snapshot/snapshot-2
    damaged 'has manifests but no snapshot' rm -r snapshot
    damaged 'schema-0 is damaged' truncate -s 0 schema/schema-0
    damaged 'primaryKeys names "di"' sed -i 's/\["id"\]/["di"]/' schema/schema-0
    damaged '"DECIMAL(1, 2)" is not a type' sed -i 's/"INT"/"DECIMAL(1, 2)"/' schema/schema-0
    damaged 'the file has the type integer, and its schema says DATE' sed -i 's/"INT"/"DATE"/' schema/schema-0
    damaged 'the file lacks "m"' sed -i 's/"n"/"m"/' schema/schema-0
    damaged manifest-list-base-2 rm manifest/manifest-list-base-2
    damaged 'its totalRecordCount is 6' cut_last_block manifest/manifest-list-base-2
    damaged 'it has 1 entries, and should have 2' cut_last_block manifest/manifest-delta-2
    damaged 'manifest-delta-1 is damaged' truncate -s -20 manifest/manifest-delta-1
    damaged 'no valid _LEVEL' sed -i 's/_LEVEL/_BEVEL/' manifest/manifest-delta-1
    damaged 'add data-0.parquet twice' cp manifest/manifest-list-base-2 manifest/manifest-list-delta-2
    damaged '_MIN_KEY or _MAX_KEY for data-0.parquet is damaged' \
        env LC_ALL=C sed -i 's/\x28\x00\x00\x00\x01/\x28\x00\x00\x00\x09/' manifest/manifest-delta-1
    damaged 'an expiry may have removed' rm bucket-0/data-1.parquet
    damaged 'has 2 rows, and its manifest says 1' cp bucket-0/data-1.parquet bucket-0/data-2.parquet

    rm -r t/schema
    fails 1 't is a Paimon table that has lost its schemas' -- eselect t

    paimon unsorted 'columns id INT NOT NULL | key id | file | +I [1] | +I [3] | +I [2] | -D [4] | commit'
    fails 1 'data-0.parquet: row 3: the key is not after' -- etable read unsorted
}

@test "what cannot be read is refused by name" {
    stock sound
    damaged 'the format orc000' sed -i 's/\.parquet/.orc0000/' manifest/manifest-delta-1
    damaged 'a manifest in ORC' sed -i 1s/^Obj/ORC/ manifest/manifest-delta-1
    damaged 'version 4 of Paimon' sed -i 's/"version": 3/"version": 4/' snapshot/snapshot-2
    for type in VARIANT BLOB; do
        damaged "Paimon's type $type" sed -i "s/\"INT\"/\"$type\"/" schema/schema-0
    done
    cp sound/schema/schema-0 schema
    for option in type=format-table branch=b scan.fallback-branch=b scan.primary-branch=b chain-table.enabled=true \
        data-evolution.enabled=true pk-clustering-override=true postpone.merge-on-read=true query-auth.enabled=true \
        sequence.snapshot-ordering=true manifest.format=orc fields.n.default-value=0; do
        set_option "$option"
        fails 1 "the option $option cannot be read" -- eselect t
    done
    set_option merge-engine=other
    fails 1 'merge-engine "other" is not supported' -- eselect t

    paimon far 'columns n INT | file external=hdfs://namenode/x.parquet | +I [1] | commit'
    fails 1 'a file in "hdfs" storage' -- etable read far
    paimon near "columns n INT | file external=file://localhost$PWD/near.parquet | +I [1] | commit"
    mv near/bucket-0/data-0.parquet near.parquet
    etable read near | same '{"n":1}'
    paimon vague 'columns n INT | file external=near.parquet | +I [1] | commit'
    fails 1 'no valid _EXTERNAL_PATH' -- etable read vague
    paimon bytes 'columns n INT; b BYTES | partition b | file | +I [1,"YQ=="] | commit'
    fails 1 'the partition column "b" is binary' -- etable read bytes
}
