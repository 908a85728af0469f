#!/usr/bin/env bats
# What a state, a rollup or a partial result remembers of its inputs: their types, and their starts.

load helpers

# quiet COMMAND...: it succeeds with nothing on stderr.
quiet() {
    "$@" 2>said
    same <said
}

# warns TEXT COMMAND...: it succeeds with one warning, which has that text.
warns() {
    "${@:2}" 2>said
    cat said >&2
    [[ $(wc -l <said) == 1 ]]
    grep -qF -- "$1" said
}

# The same two records as text.csv, typed.parquet and finer.parquet, each with a time of its own.
make_spellings() {
    rows t,at,price,ratio '1,2026-01-01 06:00:00,1.5,2' '2,2026-01-01 07:00:00,3,0.250' >text.csv
    eselect text.csv --set t=t+2 --schema 'at timestamp, price decimal(5,2), ratio double' -o typed.parquet
    eselect text.csv --set t=t+4 --schema 'at timestamp, price decimal(6,3), ratio double' -o finer.parquet
}

@test "keys are respelled as the typed ones of an earlier batch are" {
    make_spellings
    for key in at price ratio at,price,ratio; do
        quiet ededup-upsert -k $key --state "st-$key" --batch 1 typed.parquet >/dev/null
        quiet ededup-upsert -k $key --state "st-$key" --batch 2 --fields t --to csv text.csv | same t 1 2
        quiet ededup-upsert -k $key --state "st-$key" --batch 3 --fields t --to csv - <finer.parquet | same t 5 6
        quiet ededup-upsert -k $key --state "st-$key" --batch 4 --fields t --to csv typed.parquet | same t 3 4
    done
}

@test "a batch with no bytes writes Parquet with the types of the last batch that had some" {
    make_spellings
    sums() { ewindow -t at -k at --tumble 1d --delay 0s -a sum:price "$@"; }
    sums typed.parquet -o whole.parquet
    sums typed.parquet --state s --batch 1 -o 1.parquet
    sums --state s --batch 2 -o 2.parquet </dev/null
    sums --state s --batch 3 -o 3.parquet --flush </dev/null
    cmp 1.parquet 2.parquet
    cmp whole.parquet 3.parquet

    ededup-upsert -k t typed.parquet --state table --batch 1 -o first.parquet
    ededup-upsert -k t --state table --batch 2 -o second.parquet </dev/null
    cmp first.parquet second.parquet

    pairs() { ejoin -k price -t at --how left --between 1m,2m --delay 1d "$@"; }
    pairs typed.parquet -w finer.parquet -o joined.parquet
    pairs typed.parquet -w finer.parquet --state sides --batch 1 -o held.parquet
    pairs /dev/null -w /dev/null --state sides --batch 2 --flush -o flushed.parquet
    cmp joined.parquet flushed.parquet
}

@test "a key that cannot be read as that type warns" {
    make_spellings
    ededup-upsert -k at --state st --batch 1 typed.parquet >/dev/null
    rows at '01.01.2026 06:00' '01.01.2026 07:00' >dotted.csv
    warns 'cannot be respelled' ededup-upsert -k at --state st --batch 2 dotted.csv
    quiet ededup-upsert -k at --state st --batch 2 --time-format '%d.%m.%Y %H:%M' dotted.csv | wc -l | same 3
}

@test "windows, frames and joins match a typed key across batches" {
    make_spellings
    local timed=(-t t --time-format s --delay 1h -k "at,price" --to csv)
    ewindow "${timed[@]}" --tumble 1m --state w --batch 1 typed.parquet >/dev/null
    quiet ewindow "${timed[@]}" --tumble 1m --state w --batch 2 --flush text.csv --fields count | same count 2 2
    eover "${timed[@]}" -a n=count --state o --batch 1 typed.parquet >/dev/null
    quiet eover "${timed[@]}" -a n=count --state o --batch 2 --flush text.csv --fields t,n | same t,n 1,1 2,1 3,2 4,2
    head -1 text.csv >none.csv
    ejoin "${timed[@]}" --within 1m --how semi --state j --batch 1 -w typed.parquet none.csv >/dev/null
    quiet ejoin "${timed[@]}" --within 1m --how semi --state j --batch 2 --flush -w none.csv text.csv --fields t |
        same t 1 2
}

@test "a typed key after one that was text warns, as do the batches after it" {
    make_spellings
    ededup-upsert -k at --state st --batch 1 text.csv >/dev/null
    warns "typed.parquet: the key's field \"at\" has a type" ededup-upsert -k at --state st --batch 2 typed.parquet
    warns "st: the key's field" ededup-upsert -k at --state st --batch 3 text.csv
    warns "stdin: the key's field" ededup-upsert -k at --state st --batch 2 --rewind < <(cat typed.parquet)
    warns "the key's field" ededup-upsert -k at --state st --batch 2 --set at=at::varchar typed.parquet
    quiet ededup-upsert -k at --state st --batch 2 --set "at=strftime(at, '%Y-%m-%d %H:%M:%S')" typed.parquet \
        --fields t --to csv | same t 3 4
}

@test "a cast, or a batch with no records, leaves nothing to warn of" {
    make_spellings
    local cast=(ededup-upsert -k at --set at=at::timestamp --state cast --fields t --to csv)
    "${cast[@]}" --batch 1 text.csv >/dev/null
    quiet "${cast[@]}" --batch 2 typed.parquet | same t 3 4
    head -1 text.csv | ededup-upsert -k at --state empty --batch 1 >/dev/null
    quiet ededup-upsert -k at --state empty --batch 2 typed.parquet >/dev/null
}

@test "a key inside a typed struct is matched too, and a change log's warns" {
    rows '{"_op":"c","id":1.5,"row":{"id":1.5}}' >text.ndjson
    eselect text.ndjson --schema 'id decimal(5,2), row struct<id decimal(5,2)>' -o typed.parquet
    quiet ewindow -k row.id --fields count --to csv text.ndjson typed.parquet | same count 2
    ecdc-apply -k id --state st typed.parquet >/dev/null
    fails 0 'field "id" has a type' -- ecdc-apply -k id --state st text.ndjson
}

@test "partial results match typed keys, or warn" {
    make_spellings
    for name in text.csv typed.parquet finer.parquet; do
        ewindow -k at,price --partial --to ndjson $name >"${name%.*}.part"
    done
    quiet ewindow --combine --fields count --to csv typed.part text.part finer.part | same count 3 3
    ewindow --combine --partial typed.part text.part >both.part
    quiet ewindow --combine --fields count --to csv both.part finer.part | same count 3 3
    warns 'typed.part: the key' ewindow --combine -k at text.part typed.part
    ewindow -k price --partial text.csv typed.parquet --to ndjson >mixed.part
    quiet ewindow --combine -k price --fields count --to csv mixed.part text.part | same count 3 3
}

@test "distinct warns of a value that has a type in only some inputs" {
    make_spellings
    local warning='the field "price" has a type'
    for call in distinct:price 'n=approx_count_distinct(price)' 'n=count(distinct price) filter (where t > 0)'; do
        warns "$warning" ewindow -a "$call" text.csv typed.parquet
    done
    quiet ewindow -a n=distinct:price typed.parquet typed.parquet | same '{"n":2}'
    quiet ewindow -a 'n=count(distinct price::double)' text.csv typed.parquet --to csv | same n 2
    warns "$warning" eover -a n=distinct:price --rows all typed.parquet finer.parquet
    ededup-upsert -k t --merge aggregate -a distinct:price --state st --batch 1 typed.parquet >/dev/null
    warns "$warning" ededup-upsert -k t --merge aggregate -a distinct:price --state st --batch 2 text.csv
    ewindow -a distinct:price --partial typed.parquet >typed.part
    ewindow -a distinct:price --partial --to ndjson text.csv >text.part
    warns "$warning" ewindow --combine typed.part text.part
}

@test "a model warns of such a dimension or distinct, also from one refresh to the next" {
    make_spellings
    mkdir facts
    cp text.csv facts/
    rows 'source: facts' 'dimensions: [price]' 'metrics:' '  n: {count: "*"}' \
        '  hours: {distinct: at, where: "t > 0"}' 'rollups:' '  prices: {metrics: [n], by: [price]}' >m.yaml
    quiet emetric refresh m.yaml >/dev/null
    cp typed.parquet facts/
    warns 'field "price" has a type' emetric query m.yaml n --by price --no-rollup
    warns 'field "at" has a type' emetric query m.yaml hours
    warns 'field "price" has a type' emetric refresh m.yaml
    warns 'field "price" has a type' emetric query m.yaml n --by price
    quiet emetric query m.yaml n --to csv | same n 4
}

@test "ediff warns of a change that only a column's type has made" {
    make_spellings
    warns '"price" has a type on one side' ediff -k at --ignore t,at text.csv typed.parquet
    warns '"price" has a type on one side' ediff -k at --ignore t finer.parquet - <typed.parquet
    quiet ediff -k at --ignore t --set price=price::double finer.parquet typed.parquet | same
    rows at,t,price,ratio 2026-01-01T06:00:00.000Z,3,1.51,2.0 >dearer.csv
    quiet ediff -k at typed.parquet dearer.csv --fields t,_op --to csv | same t,_op 3,u 4,d
    rows '{"id":1,"row":{"price":1.5}}' | tee text.ndjson |
        eselect --schema 'row struct<price decimal(5,2)>' -o nested.parquet
    warns '"row" has a type on one side' ediff -k id text.ndjson nested.parquet
}

# count STATE BATCH [ARGUMENT...]
count() {
    window --tumble 1d --delay 1d --state "$1" --batch "${@:2}" >/dev/null
}

@test "a file that begins with what an earlier batch read warns, however it comes" {
    (events && seq -f %g,a, 30000) >log.csv
    quiet count st 1 log.csv
    rows 30001,a, >>log.csv
    gzip <log.csv >renamed.gz
    warns 'log.csv begins with what batch "1" has already read' count st 2 log.csv
    warns efollow count st 2 renamed.gz
    warns 'stdin begins' count st 2 <log.csv
    warns 'stdin begins' count st 2 < <(dd if=log.csv bs=1001 status=none)
    events 7 | quiet count st 3
    warns 'batch "2"' count st 4 log.csv
    eselect log.csv -o log.parquet
    quiet count st 5 log.parquet
    mv log.parquet moved.parquet
    warns 'moved.parquet begins with what batch "5"' count st 6 moved.parquet
}

@test "a rerun, a rewind, and files that only start alike are quiet" {
    events >none.csv
    events 1 2 3 >first.csv
    events 1 2 4 5 >second.csv
    quiet count st 1 none.csv first.csv
    quiet count st 1 none.csv first.csv
    quiet count st 2 none.csv second.csv
    events 1 2 | quiet count st 3
    quiet count st 2 --rewind second.csv
}

@test "a right side warns only once it has grown" {
    events 1 >right.csv
    local join=(easof-join -t t --time-format s -k k --delay 1d --state st -w right.csv -o out.csv)
    events 2 | quiet "${join[@]}" --batch 1
    events 3 | quiet "${join[@]}" --batch 2
    rows 4,a, >>right.csv
    events 5 | warns 'right.csv begins' "${join[@]}" --batch 3
}

# shellcheck disable=SC2086 # $tool is a command and its options.
@test "every tool with a state warns of a file that has grown, and of the same file if that does harm" {
    local delayed='-t t --time-format s --delay 1d' harm tool
    events 1 >right.csv
    while read -r harm tool; do
        rm -rf st
        rows t,k,n,_op 1,a,1,c >log.csv
        $tool --state st --batch 1 log.csv >out 2>&1
        $tool --state st --batch 2 log.csv 2>&1 | { grep -c efollow || true; } | same "$harm"
        rows 2,a,2,c >>log.csv
        fails 0 'log.csv begins' efollow -- $tool --state st --batch 3 log.csv
    done <<END
0 ededup-upsert -k k
0 ededup-upsert -k k --changes --order t
0 ededup-upsert -k k --history -t t --time-format s
1 ededup-upsert -k k --changes
1 ededup-upsert -k k --merge first --within 1s -t t --time-format s
1 ededup-upsert -k k --merge aggregate -a sum:n
0 ecdc-apply -k k
1 ewatermark $delayed
1 eover $delayed -a count
1 ejoin $delayed -k k --within 1s -w right.csv
1 easof-join $delayed -k k -w right.csv
END
    ecdc-apply -q -k k --state unnumbered <(head -2 log.csv) >out
    fails 0 'what an earlier run has already read' -- ecdc-apply -k k --state unnumbered log.csv
    rows 3,a,3,c | cat log.csv - | ecdc-apply -k k --state unnumbered 2>said >out
    run ! grep efollow said
}

@test "a tool is quiet under efollow, whose batches may well be alike" {
    events 1 >log.csv
    local job=(efollow --state st --once log.csv -- ewatermark -t t --time-format s --state st/marks)
    "${job[@]}" >/dev/null
    rows 1,a, >>log.csv
    quiet "${job[@]}" | wc -l | same 2
}

@test "a state remembers only the last hundred files" {
    mkdir logs
    seq 120 | awk '{ print "t\n" $1 >("logs/" $1 ".csv") }'
    count st 1 logs
    quiet count st 2 logs/20.csv
    warns efollow count st 2 logs/21.csv
}
