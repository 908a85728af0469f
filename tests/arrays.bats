#!/usr/bin/env bats
# --explode, and --unwrap of an array.

load helpers

orders() {
    rows '{"id":1,"items":[{"sku":"a","n":2},{"sku":"b","n":19.90}],"by":"x"}' '{"id":2,"items":[]}' \
        '{"id":3,"items":null}' '{"id":4}' '{"id":5,"items":[{"sku":"a","n":"many"},{"sku":"c","n":1}]}'
}

@test "--explode puts each element in the array's place" {
    orders | eselect --explode items | same '{"id":1,"items":{"sku":"a","n":2},"by":"x"}' \
        '{"id":1,"items":{"sku":"b","n":19.90},"by":"x"}' '{"id":5,"items":{"sku":"a","n":"many"}}' '{"id":5,"items":{"sku":"c","n":1}}'
    eselect --explode o.v <<<'{"o":{"v":["\u00e9",null,[1,2]],"w":0}}' |
        same '{"o":{"v":"\u00e9","w":0}}' '{"o":{"v":null,"w":0}}' '{"o":{"v":[1,2],"w":0}}'
    eselect --explode v <<<'{"v":" [1,\n \"a\"]","w":0}' | same '{"v":1,"w":0}' '{"v":"a","w":0}'
}

@test "a cell may hold the array, and its row stays a row unless the element is an object" {
    rows 'ID;Tags;price' '1;"[""a;b"",7]";12,50' '2;;1' '3;[];1' >tags.csv
    eselect --explode tags tags.csv | same 'ID;Tags;price' '1;"a;b";12,50' '1;7;12,50'
    rows ID,items '1,"[{""sku"":""a""},' ' {""sku"":""b""}]"' >items.csv
    ewindow --explode items -k id,items.sku items.csv | same id,items.sku,count 1,a,1 1,b,1
    eselect --explode items --fields ID,items.sku items.csv | same ID,items.sku 1,a 1,b
    fails 1 items.sk -- ewindow --explode items -k items.sk items.csv
    fails 1 stdin:2 'not JSON' -- eselect --explode v <<<$'id,v\n1,[\'a\']'
}

@test "a value that is no array is kept, with a warning" {
    fails 0 stdin:2 'not an array' -- eselect --explode v <<<$'{"v":["a"]}\n{"v":"b"}'
    same '{"v":"a"}' '{"v":"b"}' <"$BATS_TEST_TMPDIR/stdout"
}

@test "a field that no record has is an error, and arrays that are all empty are not" {
    orders >in
    fails 1 '"item"' '"items"' -- ewindow --explode item in
    fails 1 '"item"' -- ewindow --explode item clicks.csv
    fails 1 '--set comes after' -- eselect --set v=items --explode v in
    rows '{"id":1}' '{"v":[]}' | ETIDE_BLOCK_SIZE=1 ewindow --explode v -k v.sku | same
    ewindow --unwrap Records -k eventName <<<'{"Records":[]}' | same
}

@test "the order is --unwrap, --explode, --set, --where" {
    eselect --where 'twice > 2' --set 'twice=v * 2' --explode v --unwrap r <<<'{"r":[{"v":[1,2]},{"v":[3],"k":0}],"k":9}' |
        same '{"v":2,"k":9,"twice":4}' '{"v":3,"k":0,"k_envelope":9,"twice":6}'
}

@test "each element and each empty array is counted once" {
    orders | ewindow -q --explode items --where "items.sku <> 'c'" -a sum:items.n --rejects bad --stats stats >/dev/null
    jq -c '[.records_in, .used, .filtered, .rejected, .empty_arrays]' stats | same '[7,2,1,1,3]'
    eselect --unwrap r --stats stats <<<'{"r":{"a":1}}' >/dev/null
    jq 'has("empty_arrays")' stats | same false
}

@test "a bad element is set aside alone, and feeding it again adds just what was missing" {
    check() {
        ewindow -q "${@:2}" -a "s=sum:$1" --to ndjson --rejects bad in | same '{"s":3}'
        (grep '^id' in || true; jq -r .raw bad | sed 's/oops/4/') | ewindow "${@:2}" -a "s=sum:$1" --to ndjson | same '{"s":8}'
    }
    rows '{"v":[1,"oops",2,"oops"]}' >in
    check v --explode v
    jq -r .reason bad | cut -d: -f1 | same 'v[1]' 'v[3]'
    rows id,v '1,"[1,""oops"",2,""oops""]"' >in
    check v --explode v
    rows '{"r":[{"v":1},{"v":"oops"},{"v":2},{"v":"oops"}],"k":1}' >in
    check v --unwrap r
    rows '{"o":{"r":[{"v":[1,"oops"]},{"v":["oops",2]}]}}' >in
    check v --unwrap o.r --explode v
    jq -r .reason bad | cut -d: -f1,2 | same 'o.r[0]: v[1]' 'o.r[1]: v[0]'
    fails 1 'stdin:1: r[1]' -- eselect --unwrap r <<<'{"r":[{},5]}'
}

@test "CloudTrail's files may be gzipped, pretty-printed, or run together" {
    jq -c '.Records[]' cloudtrail.log >expected
    eselect --unwrap Records cloudtrail.log | diff expected -
    jq . cloudtrail.log | gzip | eselect --unwrap Records | diff expected -
    cat cloudtrail.log cloudtrail.log | ETIDE_BLOCK_SIZE=50 eselect --unwrap Records | diff <(cat expected expected) -
    head -c 200 cloudtrail.log | fails 1 'bad JSON' -- eselect --unwrap Records
}

@test "an array that is its record's only field may pass the limit on a record" {
    long() {
        awk -v end="$1" 'BEGIN {
            pad = sprintf("%8000s", "\\\"],{"); printf "{\"r\": ["
            for (i = 0; i < 9000; i++) printf "{\"n\":%d,\"pad\":\"%s\"},", i, pad
            print end
        }'
    }
    long '{"n":"x"}]}\n{"r":[{"n":"y"}]}' | ewindow -q --unwrap r -a count,sum:n --rejects bad |
        same "{\"count\":9000,\"n_sum\":$((9000 * 8999 / 2))}"
    jq -r '"\(.line) \(.reason[:7]) \(.raw)"' bad | same '1 r[9000] {"r":[{"n":"x"}]}' '2 r[0]: n {"r":[{"n":"y"}]}'
    fails 1 '64 MiB' 'has another' -- ewindow --unwrap r <(long '{}],"next":1}')
    fails 1 'cut short' -- ewindow --unwrap r --rejects bad <(long '{}')
}

@test "a record that makes very many others gives them all, in order, however it is read" {
    pad=$(printf '%2000s' '')
    for id in 1 2; do echo "{\"id\":$id,\"pad\":\"$pad\",\"v\":[$(seq -s, 5000),\"x\"]}"; done >in
    (seq -f 1,%g 5000 && seq -f 2,%g 5000) >expected
    (echo id,pad,v && jq -r '[.id, .pad, (.v | tojson)] | @csv' in) >in.csv
    for input in in:1 in.csv:2; do
        eselect -q -j 3 --explode v --set 'n=v + 0' --fields id,n --to csv --rejects bad "${input%:*}" | tail -n +2 | diff expected -
        jq .line bad | same "${input#*:}" $((${input#*:} + 1))
    done
}

@test "every tool takes --explode" {
    jq -c '.shop = [.shop]' clicks.ndjson >listed
    jq -c . clicks.ndjson >plain
    while read -ra job -u 9; do
        [[ ${job[0]} != ediff ]] || continue
        "${job[@]}" plain >expected
        "${job[@]}" --explode shop listed | diff expected -
    done 9< <(every_job)
    ediff -k id --explode shop listed listed
    etable append table --explode v <<<'{"v":[1,2]}'
    etable read table | same '{"v":1}' '{"v":2}'
}

@test "the changes in one Kafka message are not taken for replays of each other" {
    message='{"topic":"t","partition":0,"offset":7,"payload":[{"id":1,"v":1,"_op":"c"},{"id":2,"v":1,"_op":"c"},{"id":1,"v":2,"_op":"u"}]}'
    ecdc-apply -k id --unwrap payload --fields id,v <<<"$message" | same '{"id":1,"v":2}' '{"id":2,"v":1}'
}

@test "lineage follows elements, through a pipe too, and a mask finds them" {
    export ETIDE_LINEAGE=$PWD/events
    rows '{"id":1,"people":[{"mail":"a@x.org"},{"mail":"b@x.org"}]}' '{"id":2,"people":[]}' >in
    echo 'in:people.mail pii' >tags
    eselect in | eselect --explode people --set who=people.mail --fields id,who | elineage mask --tags tags >out
    jq .id out | same 1 1
    run ! grep x.org out
    eselect in | eselect --unwrap people | elineage mask --tags tags >out
    jq .id out | same 1 1
    run ! grep x.org out
}

@test "an element of a cell that --null names is null" {
    rows id,tags '1,"[""x"",""NA""]"' | eselect --explode tags --null NA --where 'tags is not null' | same id,tags 1,x
}
