#!/usr/bin/env bats
# eselect. Orders are held against sort(1) and awk.

load helpers

# scores COUNT: CSV of id, k and v. Many values are equal, and the keys come in no order.
scores() {
    echo id,k,v
    awk -v count="$1" 'BEGIN { for (i = 1; i <= count; i++) { x = (x * 75 + 74) % 65537; print i ",k" x % 211 "," x % 997 - 500 } }'
}

# best N: of such rows on stdin, the N greatest of each key, with the keys as they first come.
best() {
    awk -F, 'NR > 1 { if (!($2 in place)) place[$2] = NR; print place[$2] "," $0 }' | sort -s -t, -k1,1n -k4,4nr |
        awk -F, -v most="$1" 'BEGIN { print "id,k,v" } ++count[$1] <= most { print $2 "," $3 "," $4 }'
}

sorted() {
    rows v "${@:2}" | eselect --delimiter tab --sort "$1" | tail -n +2
}

@test "with no options it copies its input" {
    for file in clicks.csv clicks.ndjson; do eselect $file | cmp $file -; done
}

@test "--fields gives what it gives in any other tool" {
    rows '{"a":{"b":1.50},"c":"\u00e9"}' '{}' '{"c":null,"a.b":2,"n":0}' '{"a":[1]}' >odd.ndjson
    rows 'A;c;x;x' '1,50;"q;""";1;2' ';;3;' >repeats.csv
    rows 'A;c' '1,50;"q;"""' '2;' >odd.csv
    for file in odd.ndjson odd.csv repeats.csv; do
        for format in ndjson csv; do
            esalt --strip -q --fields c,a,a.b,c --to $format $file >expected
            eselect -q --fields c,a,a.b,c --to $format $file | cmp expected -
        done
    done
    fails 1 '"amount"' -- eselect --fields id,amont clicks.ndjson
}

@test "renames are in place and all at once, and replace a field of the new name" {
    rows a,b,c 1,2,3 | eselect --rename b=a,a=b | same b,a,c 1,2,3
    rows a,b,c 1,2,3 | eselect --rename a=c | same b,a 2,3
    rows a,b,c 1,2,3 | eselect --rename x=B --drop a --fields c,x | same c,x 3,2
    rows '{"old":19.90,"z":1}' '{"new":2}' '{"old":1,"old":3}' | eselect -q --rename new=old |
        same '{"new":19.90,"z":1}' '{"new":2}' '{"new":3}'
}

@test "--drop and --rename reach inside objects, and a literal name wins" {
    rows '{"u":{"id":1,"at":{"mail":"x","city":"y"}},"n":2}' '{"u":null,"n":3}' |
        eselect --drop u.at.mail --rename id=u.id |
        same '{"u":{"at":{"city":"y"}},"id":1,"n":2}' '{"u":null,"id":null,"n":3}'
    rows '{"u":{"id":1},"u.id":2}' | eselect --drop u.id | same '{"u":{"id":1}}'
}

@test "a field that is not there, and options that contradict each other, are refused" {
    for file in clicks.csv clicks.ndjson; do
        for option in --drop --sort -k; do fails 1 '"amount"' -- eselect $option amont $file; done
        fails 1 '"amount"' -- eselect --rename a=amont $file
    done
    fails 1 'no column is left' -- eselect --drop id,item,stock monday.csv
    fails 2 NEW=OLD -- eselect --rename id clicks.csv
    fails 2 'two fields' -- eselect --rename a=id,a=ts clicks.csv
    fails 2 'two names' -- eselect --rename a=id,b=id clicks.csv
    fails 2 both -- eselect --rename a=id --drop id clicks.csv
    fails 2 -k -- eselect --grouped clicks.csv
    for limit in -1 1.5 ten; do fails 2 'whole number' -- eselect --limit=$limit clicks.csv; done
}

@test "an empty result has the header that its rows would have had" {
    rows a,b,c 1,2,3 | eselect --where 'a > 1' --set d=1 --drop b --rename x=a | same x,c,d
    rows a,b,_watermark 1,2,3 | eselect --sort a --limit 0 | same a,b
    rows a,b | eselect --rename x=a --fields x | same x
}

@test "what is left of a row still reads back as one" {
    rows k,v,note 'a,1,x' 'Total,5,x' ',,x' 'k,v,x' | eselect --drop note | eselect --to ndjson |
        same '{"k":"a","v":1}' '{"k":"Total","v":5}' '{"k":null,"v":null}' '{"k":"k","v":"v"}'
}

@test "numbers and times sort by value, text by its bytes, and ties stay as they came" {
    sorted v 10 9.50 -2 1e1 9.5 123456789012345678901234567891 123456789012345678901234567890 |
        same -2 9.50 9.5 10 1e1 123456789012345678901234567890 123456789012345678901234567891
    sorted 'v DESC' 9.50 10 0 9.5 -0.1 | same 10 9.50 9.5 0 -0.1
    sorted v 9999-12-31 2026-03-02T09:00:00Z 2026-03-02T09:30:00+01:00 |
        same 2026-03-02T09:30:00+01:00 2026-03-02T09:00:00Z 9999-12-31
    sorted 'v desc' a ab é B | same é ab a B
}

@test "nulls come last in either direction, unless they are asked for first" {
    rows '{"i":1}' '{"i":2,"v":5}' '{"i":3,"v":null}' '{"i":4,"v":7}' >in
    eselect --sort v in | jq .i | same 2 4 1 3
    eselect --sort 'v desc' in | jq .i | same 4 2 1 3
    eselect --sort 'v desc nulls first,i desc' in | jq .i | same 3 1 4 2
    eselect --sort 'w desc' --rename w=v --limit 1 in | same '{"i":4,"w":7}'
}

@test "values of different kinds are not put in some order without a word" {
    fails 1 stdin:3: '"n/a" is text' "'v as text'" -- sorted v 10 n/a 9
    sorted 'v as text' 10 n/a 9 | same 10 9 n/a
    rows v 10 n/a 9 | eselect --sort v --rejects bad | same v 9 10
    rows v n/a 10 9 | fails 1 --null -- eselect --sort v --rejects bad
    rows v n/a 10 9 | eselect --sort v --null n/a | same v 9 10 n/a
    fails 0 'sorted as text' --time-format -- sorted v 03/04/2026 02/05/2026
    rows '{"v":[2]}' | fails 1 'has no order' -- eselect --sort v
    sorted v /9 10.0.0.1 /10 2>said | same /10 /9 10.0.0.1
    same <said
}

@test "sorting and the top N of each key agree with sort(1), in memory and on disk" {
    scores 12000 >in.csv
    (echo id,k,v && tail -n +2 in.csv | LC_ALL=C sort -s -t, -k3,3nr -k2,2) >all
    for memory in 1G 100K; do
        eselect --memory $memory --sort 'v desc,k' in.csv | cmp all -
        eselect --memory $memory --sort 'v desc,k' --limit 2500 in.csv | cmp <(head -2501 all) -
        eselect --memory $memory --sort 'id desc' --limit 2 --fields id in.csv | same id 12000 11999
        for most in 1 7 99; do
            eselect --memory $memory -k k --sort 'v desc' --limit $most --stats stats in.csv | cmp <(best $most <in.csv) -
            jq -e '.used == .records_out and .used + .past_limit == 12000' stats
        done
        eselect --memory $memory -k k --limit 3 --set v=0 in.csv | cmp <(sed '2,$s/[^,]*$/0/' in.csv | best 3) -
        eselect --memory $memory -k id --sort v --limit 1 in.csv | cmp in.csv -
    done
    TMPDIR=nowhere fails 1 TMPDIR -- eselect --memory 100K --sort v in.csv
    TMPDIR=nowhere eselect --memory 1M --sort 'id desc' --limit 10 in.csv -o /dev/null
}

@test "--grouped gives the same, as soon as each key ends, and is checked" {
    scores 3000 | eselect -k k >in.csv
    eselect -k k --grouped --sort 'v desc' --limit 2 in.csv | cmp <(best 2 <in.csv) -
    rows k,v a,1 a,2 b,3 | eselect -k k --grouped --limit 1 | same k,v a,1 b,3
    (cat in.csv && sed -n 2p in.csv) >scattered.csv
    fails 1 scattered.csv:3002: 'k: "k74"' --grouped -- eselect -k k --grouped --memory 10K --rejects bad scattered.csv
    start_live eselect -k k --grouped --sort 'v desc' --limit 1
    rows k,v a,1 a,2 b,3 >&7
    eventually grep -q a,2 out
    end_live
    same k,v a,2 b,3 <out
}

@test "filtering changes and then applying them equals applying and then filtering" {
    scores 600 | eselect --set "_op=case when id % 7 = 0 then 'd' else 'u' end" >changes.csv
    ededup-upsert -k k changes.csv | eselect --where 'v > 0' --sort k >expected
    for format in csv ndjson; do
        eselect --to $format changes.csv | eselect --where 'v > 0' | ededup-upsert -k k | eselect --sort k --to csv |
            cmp expected -
    done
    rows v,_op 0,u | eselect --set w=v --where 'w > 0' | same v,_op,w 0,d,0
    rows v,_op 0,r | fails 1 'not c, u or d' -- eselect --where 'v > 0'
}

@test "changes are plain records if _op is tested, left out or ignored" {
    rows v,_op 1,c 0,u 0,d 2,u >in.csv
    eselect --where "_op = 'c'" in.csv | same v,_op 1,c
    eselect --where 'v > 0' --drop _op in.csv | same v 1 2
    eselect --where 'v > 0' --fields v in.csv | same v 1 2
    eselect --where 'v > 0' --ignore-op --sort v in.csv 2>&1 | same v,_op 1,c 2,u
    fails 0 in.csv:3: --ignore-op -- eselect --sort v in.csv
}

@test "a watermark survives a filter, and is dropped where the order changes" {
    events 1:b:9 70:a:1 130:b:5 | ewatermark -t t --time-format s --time-output s >marked.csv
    eselect --where 'v > 1' --fields _watermark marked.csv | same _watermark 1 130
    for options in '--sort v' '--sort v --limit 3' '-k k'; do
        read -ra options <<<"$options"
        eselect "${options[@]}" marked.csv | ewindow -t t --time-format s --tumble 1m --fields count | same count 1 1 1
    done
    eselect --sort v --rename w=_watermark --fields w marked.csv | same w 70 130 1
    fails 2 'would be false' -- eselect --sort v --fields _watermark marked.csv
}

@test "--limit stops at its last record, unless --stats must count them all" {
    (head -3 clicks.ndjson && echo '{') >in
    for size in 50 100000; do ETIDE_BLOCK_SIZE=$size eselect --limit 3 in | cmp <(head -3 in) -; done
    fails 1 in:4: -- eselect --limit 4 in
    eselect --limit 2 --where 'id > 10' --stats stats -o out clicks.csv
    jq -c '[.records_in, .filtered, .past_limit, .used]' stats | same '[120,10,108,2]'
}

@test "stopping early is a success for the tools before it, however endless their input" {
    scores 100000 >in.csv
    eselect in.csv | eselect --set w=1 | eselect --limit 1 --fields id | ewindow | same count 1
    ewindow -k id in.csv | eselect --limit 1 | same id,count 1,1
    ewatermark --stamp at --exec "yes '{\"a\":1}'" | eselect --limit 2 --fields a | same '{"a":1}' '{"a":1}'
}

@test "a tool that waits for input hears that its reader has had enough" {
    start_live bash -o pipefail -c 'eselect | eselect --limit 1 -o first'
    rows k,v a,1 b,2 >&7
    wait "${live_pid:?}"
    same k,v a,1 <first
}

@test "stopping early hides no failure before it, and loses no other output" {
    scores 100000 >in.csv
    ededup-upsert -k id --changes --state state --batch 1 in.csv | eselect --limit 1 -o first
    ededup-upsert -k id --state state --batch 2 /dev/null | wc -l | same 100001
    echo old >first
    (head -3 in.csv && echo 1,2,3,4) >bad.csv
    (eselect bad.csv || true) | fails 1 'eselect failed' -- eselect --limit 1 -o first
    fails 1 'status 5' -- eselect --limit 1 -o first --exec 'head -3 in.csv; exit 5'
    (events 100 0 && seq -f %.0f,a, 101 100000) >late.csv
    for job in 'ewindow --tumble 1s --delay 0s' 'ewatermark --sort'; do
        fails 1 'earlier in the pipeline' '1 of' -- bash -c "$job -t t --time-format s late.csv | eselect --limit 1 -o first"
    done
    same old <first
}

@test "lineage follows a rename, so that mask does" {
    export ETIDE_LINEAGE=$PWD/events
    echo 'users.csv:email pii' >tags
    eselect --rename who=email --sort user --limit 1 users.csv | eselect --limit 5 |
        elineage mask --tags tags --fields who | same who '***'
    eselect --rename email=country,country=email --limit 1 users.csv | elineage mask --tags tags --fields email,country |
        same email,country 'FR,***'
    eselect --where false --rename who=email --drop country users.csv -o empty.csv
    tail -1 events | jq -r '.outputs[0].facets.schema.fields[].name' | same user who
    elineage upstream empty.csv:who | grep -q email
}

@test "--limit does not cut short a writer's check of all its input" {
    (echo t && seq 400000 | sed '101,3000s/.*/1/') >late.csv
    window --tumble 10s --delay 0s --max-late 1% -q late.csv | eselect --limit 1 --fields count | same count 9
    (echo k && seq 400000 && echo 1) >scattered.csv
    fails 1 'not grouped' -- bash -o pipefail -c 'eselect -k k --grouped scattered.csv | eselect --limit 1 /dev/stdin'
}

@test "a key's top few include records of any size, in memory or not" {
    awk 'BEGIN { print "k,v,pad"; for (big = "x"; length(big) < 1100000;) big = big big
        for (i = 0; i < 9000; i++) print i % 3000 "," (i * 7 % 11) "," (i == 3001 || i == 3002 ? big : i) }' >in.csv
    tail -n +2 in.csv | sort -s -t, -k1,1n -k2,2nr | awk -F, 'seen[$1]++ < 2' >expected.csv
    eselect -k k --sort 'v desc' --limit 2 --stats stats.json in.csv | tail -n +2 | cmp - expected.csv
    grep -Eq '"past_limit": ?3000\b' stats.json
    eselect -k k --sort 'v desc' --limit 2 --memory 256K in.csv | tail -n +2 | cmp - expected.csv
}

@test "a long table is renamed and spelled as JSON as its first row is" {
    local cell expected
    while read -r cell expected; do
        echo 'a,gone,"a name that is over thirty-two ""bytes"""' >in.csv
        for _ in {1..20}; do echo "1,2,$cell"; done >>in.csv
        eselect --rename b=a --drop gone --to ndjson in.csv | uniq >out
        [ "$(cat out)" = '{"b":1,"a name that is over thirty-two \"bytes\"":'"$expected}" ]
    done <<'CELLS'
0.50 0.50
-12345678 -12345678
007 "007"
1. "1."
1.2.3 "1.2.3"
"a""b" "a\"b"
CELLS
}
