#!/usr/bin/env bats
# Parquet as any tool's input. A row must behave as the same record does in NDJSON.

load helpers

make_clicks() {
    eselect clicks.ndjson --schema 'ts timestamp, received timestamp, amount decimal(9,2)' -o clicks.parquet
}

# same_as_text FILE COMMAND...: FILE.parquet gives what FILE.ndjson does, however it is cut up.
same_as_text() {
    "${@:2}" --to ndjson --stats text.stats "$1.ndjson" >expected
    "${@:2}" --to ndjson --stats typed.stats "$1.parquet" | cmp expected -
    diff text.stats typed.stats
    ETIDE_BLOCK_SIZE=400 "${@:2}" --to ndjson -j 3 "$1.parquet" | cmp expected -
}

# spoil FILE TEXT: changes the first TEXT in the file.
spoil() {
    printf '\xff' | dd of="$1" bs=1 seek="$(grep -abom1 "$2" "$1" | head -1 | cut -d: -f1)" conv=notrunc status=none
}

@test "every tool reads it: from a file, a pipe, a command, inside gzip, and under any name" {
    make_clicks
    while read -ra job -u 9; do same_as_text clicks "${job[@]}"; done 9< <(every_job)
    cp clicks.parquet 000000_0
    cp clicks.ndjson text.parquet
    gzip -k clicks.parquet
    for file in 000000_0 text.parquet clicks.parquet.gz; do eselect "$file" | cmp clicks.ndjson -; done
    dd bs=3 status=none <clicks.parquet | eselect | cmp clicks.ndjson -
    eselect --exec 'cat clicks.parquet' | cmp clicks.ndjson -
    rows PAR1,PAR2 1,2 | eselect | same PAR1,PAR2 1,2
}

@test "conditions, assignments and aggregates give what they do on text" {
    make_clicks
    local condition
    for condition in "shop = 'web'" "amount > 20 and page like '/c%' and id % 2 = 0" "shop = 'web' or id < 9" \
        "ts >= '2026-03-02 09:01:00' and received - ts < 1" 'id > 1000' "shop <> 'web' and shop <> 'north'"; do
        same_as_text clicks eselect --where "$condition"
        same_as_text clicks eselect --where "$condition" --fields user,id --sort 'amount desc'
        same_as_text clicks ewindow -t ts -k user --tumble 1m --where "$condition" \
            -a 'min:ts,max:amount,last:page,distinct:shop,v=sum(amount * 2) filter (where id > 9)'
    done
    same_as_text clicks eselect --set "shop='web'" --where "shop = 'web' and id < 5"
    same_as_text clicks eselect --null web --where 'shop is null'
    same_as_text clicks eover -t ts -k shop --range 9s -a sum:amount --fields id,amount_sum
}

@test "nested columns have paths, and can be exploded and unwrapped" {
    rows '{"id":1,"user":{"name":"a\"b","tags":["x",null]},"items":[{"n":1},{"n":2}],"map":{"k":1}}' \
        '{"id":2,"user":null,"items":[],"map":{}}' '{"id":3,"user":{"name":null,"tags":[]},"items":null,"map":null}' >in.ndjson
    eselect in.ndjson -o in.parquet \
        --schema 'user struct<name string, tags array<string>>, items array<struct<n long>>, map map<string,long>'
    same_as_text in ewindow -k user.name -a sum:map.k
    same_as_text in ewindow -k user.tags,user -a count:user.name --where 'user.name is null'
    same_as_text in eselect --where "user.name = 'none'"
    same_as_text in eselect --where 'map.k = 1 and items[1].n = 2' --fields user.tags
    same_as_text in ewindow --explode items -a sum:items.n
    same_as_text in eselect --explode items
    same_as_text in eselect --unwrap user
    fails 1 user.nmae -- ewindow -k user.nmae in.parquet
}

@test "a dropped row's watermark counts, and a change is not dropped" {
    ewatermark -t ts --delay 2s clicks.ndjson >marked.ndjson
    eselect marked.ndjson -o marked.parquet
    same_as_text marked ewindow -t ts --tumble 5s --where "shop = 'web'" --max-late 100%
    rows '{"id":1,"n":1,"_op":"u"}' '{"id":2,"n":1,"_op":"d"}' '{"id":3,"n":1,"_op":"c"}' >log.ndjson
    eselect log.ndjson -o log.parquet
    eselect --where 'n > 5' log.parquet | same '{"id":1,"n":1,"_op":"d"}' '{"id":2,"n":1,"_op":"d"}'
}

@test "an _op or a _watermark that --set makes counts in a dropped row too" {
    rows op,n u,1 d,2 c,3 | eselect --schema 'op string, n long' -o log.parquet
    eselect --set _op=op --where 'n > 5' --to csv log.parquet | same op,n,_op u,1,d d,2,d
    etable append log log.parquet
    eselect --set _op=op --where 'n > 5' --to csv log | same op,n,_op u,1,d d,2,d
    rows t,mark,n 10,0,1 20,100,0 30,0,1 | eselect --schema 't long, mark long, n long' -o marked.parquet
    ewindow --time-format s --set _watermark=mark --where 'n = 1' -t t --tumble 1m --late late.csv --max-late 100% \
        --fields count --to csv marked.parquet | same count 1
}

@test "a timestamp is an instant whatever the options for text say, and a local one is in --input-tz" {
    rows '{"at":"2026-03-02T09:00:00Z","local":"2026-03-02T09:00:00","day":"2026-03-02"}' |
        eselect --schema 'at timestamp, local timestamp_ntz, day date' -o in.parquet
    start() { ewindow --tumble 1h --fields window_start --to csv "$@" in.parquet | tail -1; }
    start -t at --time-format ms --input-tz Asia/Tokyo | same 2026-03-02T09:00:00.000Z
    start -t at --time-format %d/%m/%Y --where "at > '2026-03-01'" | same 2026-03-02T09:00:00.000Z
    start -t local | same 2026-03-02T09:00:00.000Z
    start -t local --input-tz Asia/Tokyo | same 2026-03-02T00:00:00.000Z
    start -t day --input-tz Asia/Tokyo | same 2026-03-01T15:00:00.000Z
    fails 1 --input-tz -- ewindow -t local --tumble 1d --tz Asia/Tokyo in.parquet
}

@test "a key that has a type in one file matches the same value however another spells it" {
    rows at,price,n 2026-03-02T06:00:00Z,1.5,1 '2026-03-02 08:00+01:00,2,2' >text.csv
    eselect text.csv --schema 'at timestamp, price decimal(5,2)' -o typed.parquet
    eselect text.csv --set at=n --schema 'price decimal(6,3)' -o finer.parquet
    rows at,m 2026-03-02T07:00:00,9 | eselect --schema 'at timestamp_ntz, m long' -o local.parquet
    ewindow -k at,price --fields count text.csv typed.parquet | same count 2 2
    ewindow -k price --to csv typed.parquet finer.parquet | same price,count 1.50,2 2.00,2
    ejoin -k at -w local.parquet --how inner --fields n,m text.csv | same n,m 2,9
    ejoin -k at -w local.parquet --how inner --fields n,m --to csv typed.parquet | same n,m 2,9
    ejoin -k at -w local.parquet --how inner --input-tz Europe/Paris --fields n,m text.csv | same n,m 1,9
    ededup-upsert -k at,price --into typed.parquet text.csv
    ewindow typed.parquet | same '{"count":2}'
}

@test "where such a key cannot be respelled there is a warning" {
    rows at,n 2026-03-02T06:00:00Z,1 | tee text.csv | eselect --schema 'at timestamp' -o typed.parquet
    ewindow -k at text.csv - <typed.parquet 2>&1 | grep -c 'stdin: the key.s field "at" has a type' | same 1
    ecdc-apply -k at --set "_op='u'" --base typed.parquet text.csv 2>&1 | grep -c 'matched as text' | same 1
    ewindow -k at typed.parquet typed.parquet 2>&1 | same '{"at":"2026-03-02T06:00:00.000Z","count":2}'
}

@test "the event time is spelled where something else uses it too" {
    make_clicks
    same_as_text clicks ewindow -t ts --tumble 1m -a last:ts
    same_as_text clicks ewindow -t ts --tumble 1m -k ts
}

@test "a message quotes an event time that was never spelled" {
    rows at 2026-03-02T09:00:0{1,2,3}Z 2031-01-01T00:00:00.5Z 2026-03-02T09:00:0{4,5,6}Z | eselect --schema 'at timestamp' -o in.parquet
    fails 1 'in.parquet:4: at: "2031-01-01T00:00:00.500Z" is more than' -- ewindow -t at --tumble 1m --delay 1s --max-jump 1h in.parquet
}

@test "a bad record is named by its row, and is set aside whole" {
    rows '{"id":1,"n":"5","x":1}' '{"id":2,"n":"6","x":1}' '{"id":3,"n":"many","x":2}' | eselect -o in.parquet
    fails 1 in.parquet:3: '"many"' -- ewindow -a sum:n --where 'id > 1' in.parquet
    fails 1 in.parquet:3: -- eselect --where 'n * 2 > 10' in.parquet
    ETIDE_BLOCK_SIZE=1 ewindow -a sum:n --rejects bad in.parquet | same '{"n_sum":11}'
    jq -r '.line, .raw' bad | same 3 '{"id":3,"n":"many","x":2}'
}

@test "columns that are not needed are not read" {
    rows '{"id":1,"text":"spoilt"}' '{"id":2,"text":"good"}' | eselect -o in.parquet
    spoil in.parquet spoilt
    fails 1 'in.parquet: row 1: text: ' checksum -- eselect in.parquet
    ewindow -a sum:id in.parquet | same '{"id_sum":3}'
    eselect --fields id --to csv in.parquet | same id 1 2
    eselect --where 'id % 5 = 4' in.parquet | same
}

@test "of a struct, or a join's right side, only the fields that are needed are read" {
    rows '{"id":1,"user":{"note":"spoilt","age":7}}' '{"id":2,"user":null}' |
        eselect --schema 'user struct<note string, age long>' -o in.parquet
    spoil in.parquet spoilt
    fails 1 checksum -- ewindow -k user in.parquet
    ewindow -k user.age --to csv in.parquet | same user.age,count 7,1 ,1
    rows id 1 | ejoin -k id -w in.parquet --take user.age | same id,user.age 1,7
    rows id 1 | ejoin -k id -w in.parquet --right-where 'id > 5' | same id,user 1,
}

@test "row groups that --where rules out are not read, and are counted" {
    seq 300000 | eselect --header id --schema 'id long' -o in.parquet
    dd if=/dev/zero of=in.parquet bs=1 seek=5 count=200 conv=notrunc status=none
    fails 1 damaged -- ewindow -a sum:id in.parquet
    ewindow -a count,min:id --where 'id > 200000' --stats stats in.parquet | same '{"count":100000,"id_min":200001}'
    jq -c '[.records_in, .filtered]' stats | same '[300000,200000]'
}

@test "a missing column is an error in one file, and null with one warning among several" {
    mkdir in
    for file in a b; do rows '{"id":1}' | eselect -o in/$file.parquet; done
    rows '{"qty":5,"id":2}' | eselect -o in/c.parquet
    fails 1 'in/a.parquet: no column "qty"' -- ewindow -a sum:qty in/a.parquet
    ewindow -a sum:qty,count in 2>err | same '{"qty_sum":5,"count":3}'
    grep -c 'no column "qty"' err | same 1
    fails 1 '"qtyy"' '"qty"' -- eselect --fields qtyy in/c.parquet
    fails 1 'no record has a field "idd"' -- ewindow -k idd in
}

@test "a cut file is an error that publishes nothing" {
    make_clicks
    head -c -1 clicks.parquet | tee cut.parquet >nameless
    for file in cut.parquet nameless -; do
        fails 1 'its end is missing' -- eselect --rejects bad -o out "$file" <nameless
    done
    [[ ! -e out ]]
}

@test "a value that a dictionary repeats many times is decoded a share at a time" {
    long=$(printf '%0100000d' 0)
    for id in {1..300}; do echo "{\"id\":$id,\"text\":\"$long\",\"list\":[\"$long\"]}"; done >in.ndjson
    eselect in.ndjson --schema 'list array<string>' -o in.parquet
    eselect --where 'id % 7 <> 0' in.parquet | cmp - <(eselect --where 'id % 7 <> 0' in.ndjson)
    eselect --explode list --fields id in.parquet | wc -l | same 300
}

@test "a column of numbers is filtered, and grouped by, as its text would be" {
    awk 'BEGIN { print "i,d,r,k"
        for (i = -300; i < 300; i++) print i "," (i % 9 ? i / 4 : "") "," (i % 50 ? i / 8 : "1e" i / 10) "," (i % 3 ? "key-" i % 11 : i % 2 ".0") }' >in.csv
    eselect --schema 'i long, d decimal(9,2), r double, k string' in.csv -o in.parquet
    eselect in.parquet >in.ndjson
    for where in 'i < -0.5' '7 <= i' 'd > 2.25' 'd = 3' '-1.125 > r' 'r <> 2' 'r >= 1000000000'; do
        eselect --where "$where" in.ndjson >expected
        [[ -s expected ]]
        eselect --where "$where" in.parquet | cmp expected -
    done
    ewindow -k k -a count,sum:d,sum:r in.parquet | cmp - <(ewindow -k k -a count,sum:d,sum:r in.ndjson)
}
