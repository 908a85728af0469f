#!/usr/bin/env bats
# Files as people save them, and how their records are read.

load helpers

# Each file must give the sums of the clean one.
like_clean() {
    ewindow -q -k shop -a count,sum:amount --to ndjson "$@" |
        same '{"shop":"a","count":2,"amount_sum":3.75}' '{"shop":"b","count":1,"amount_sum":null}'
}

@test "delimited files: separators, line ends, marks, titles, blank rows and short rows" {
    local text
    for text in \
        'shop,amount\na,1.50\nb,\na,2.25\n' \
        'shop,amount\na,1.50\nb\na,2.25' \
        '\xef\xbb\xbfshop,amount\r\na,1.50\r\n\r\n,\r\nb,\r\na,2.25\r\n' \
        'shop,amount\ra,1.50\rb,\ra,2.25\r' \
        'shop;amount\na;1,50\nb;\na;2,25\n' \
        'shop\tamount\na\t1.50\nb\t\na\t2.25\n' \
        'shop,amount\na,1.50\nshop,amount\nb,\n\xef\xbb\xbfshop,amount\na,2.25\n' \
        'shop|amount\na|1.50\nb|\na|2.25\n' \
        'sep=:\nshop:amount\na:1.50\nb:\na:2.25\n' \
        'Sales, by shop\nMarch,,\n\nshop,amount\na,1.50\nb,\na,2.25\n' \
        ' Shop ,AMOUNT\na,1.50\nb,\na,2.25\n' \
        'shop, note, amount\na, "x, y", 1.50\nb, , \na, z, 2.25\n' \
        '"shop","amount"\n"a","1.50"\n"b",\n"a","2.25",,\n' \
        'note,shop,amount\n5" nail,a,1.50\n"two\nlines",b,\n"""",a,2.25\n'; do
        printf '%b' "$text" >in
        like_clean in
        ETIDE_BLOCK_SIZE=1 like_clean <in
    done
}

@test "JSON files: lines, an array, pretty-printed objects" {
    printf '%s\n' '{"shop":"a","amount":1.50}' '' '{"shop": "b"}' '{"amount":"2.25","shop":"\u0061"}' >lines
    like_clean lines
    sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' lines | like_clean
    grep . lines | paste -sd, | sed 's/.*/[&]/' | like_clean
    sed 's/[{,]/&\n  /g; s/}/\n}/' lines | ETIDE_BLOCK_SIZE=1 like_clean
}

@test "files may differ in format and in the order of their columns" {
    printf 'shop,amount\na,1.50\n' >1.csv
    printf 'amount;Shop\n2,25;a\n' | gzip >2.gz
    echo '{"shop":"b"}' >3.ndjson
    : >empty
    like_clean empty 1.csv 2.gz - <3.ndjson
    ewindow -k shop empty 1.csv 3.ndjson | same shop,count a,1 b,1
}

@test "gzip is known by its magic, has any number of members, and must be whole" {
    (echo shop,amount && echo a,1.50) | gzip >in
    printf 'b,\na,2.25\n' | gzip >>in
    like_clean in
    ETIDE_BLOCK_SIZE=1 like_clean < <(cat in)
    head -c -4 in >short
    fails 1 short truncated -- ewindow --rejects bad short
    echo garbage >>in
    fails 1 damaged -- ewindow in
}

@test "--header, --skip, --delimiter, --null and --encoding say what cannot be seen" {
    printf 'exported\na:1.50\nb:NA\na:2.25\n' >in
    like_clean --skip 1 --header shop,amount --delimiter : --null NA in
    printf 'shop,amount\na,1.50\nb,\na,2.25\n' | iconv -f UTF-8 -t UTF-16 >wide
    fails 1 '--encoding UTF-16' -- ewindow -k shop wide
    like_clean --encoding UTF-16 wide
    printf 'shop\ncaf\xe9\n' >latin
    fails 1 latin:2 shop 'caf\xE9' --encoding -- ewindow -k shop latin
    ewindow -k shop --encoding LATIN1 latin | same shop,count café,1
    echo '{"v":"-"}' | ewindow --null - -a count:v | same '{"v_count":0}'
}

@test "a title is skipped, and said so, even with no field to go by" {
    printf 'Report\nshop,amount\na,1\nb,2\n' >in
    ewindow in 2>err | same count 2
    grep -q '1 title line' err
    printf 'name\na\nb\n' | ewindow | same count 2
}

@test "access logs become records" {
    printf '%s\n' '10.0.0.1 - bo [10/Oct/2000:13:55:36 -0700] "GET /a?q=\"b\" HTTP/1.1" 200 23 "-" "curl/8"' \
        '::1 - - [10/Oct/2000:20:55:37 +0000] "-" 408 -' >log
    ewatermark --from access-log -t time --fields ip,user,method,path,status,bytes,agent,_watermark log | same \
        '{"ip":"10.0.0.1","user":"bo","method":"GET","path":"/a?q=\"b\"","status":200,"bytes":23,"agent":"curl/8","_watermark":"2000-10-10T20:55:36.000Z"}' \
        '{"ip":"::1","user":null,"method":null,"path":null,"status":408,"bytes":0,"agent":null,"_watermark":"2000-10-10T20:55:37.000Z"}'
    echo nonsense >>log
    fails 1 log:3 'access log' -- ewindow --from access-log log
}

@test "keys compare as decoded text, and nulls form one group" {
    printf '{"k":%s}\n' 7 '"7"' '"\u0037"' '"007"' 7.0 null '""' >a.ndjson
    echo '{}' >>a.ndjson
    printf 'k,x\n7,1\n,1\n"",1\n' >b.csv
    ewindow -k k a.ndjson b.csv | same '{"k":"","count":2}' '{"k":"007","count":1}' '{"k":7,"count":4}' \
        '{"k":7.0,"count":1}' '{"k":null,"count":3}'
    printf 'a,b\nx,yz\nxy,z\nx,yz\n' | ewindow -k a,b | same a,b,count x,yz,2 xy,z,1
}

@test "a dotted path reaches inside, and the longest literal name wins" {
    printf '%s\n' '{"u":{"id":1}}' '{"u.id":2,"u":{"id":1}}' '{"u":{"id":1},"u.id":2}' '{"u":5}' |
        ewindow -k u.id | same '{"u.id":1,"count":1}' '{"u.id":2,"count":2}' '{"u.id":null,"count":1}'
}

@test "--unwrap lifts JSON text or an object, and keeps the envelope's fields" {
    printf '%s\n' '{"offset":4,"t":9,"payload":"{\"t\": 1, \"v\": 19.90}"}' '{"offset":5,"payload":{"t":2}}' |
        mark --unwrap payload | same '{"t":1,"v":19.90,"offset":4,"t_envelope":9,"_watermark":1}' \
        '{"t":2,"offset":5,"_watermark":2}'
    printf 'id,body\n1,"{""t"":3}"\n' | mark --unwrap body | same t,id,_watermark 3,1,3
    fails 1 'stdin:1: payload: bad JSON' -- mark --unwrap payload <<<'{"payload":"oops"}'
}

@test "--set computes, in order, before --where filters" {
    events 1:a:10 2:b:0.5 3:a: | mark --set 'v=v * 2' --set 'big=v > 5' --where big --where "k = 'a'" --stats stats |
        same t,k,v,big,_watermark 1,a,20,true,1
    jq -e '.records_in == 3 and .filtered == 2 and .used == 1' stats
    echo '{"ms":1500}' | window --set 't=ms / 1000' --set "k='x'" -k k --tumble 1s |
        same '{"k":"x","window_start":1,"window_end":2,"count":1}'
}

@test "times: patterns, zones for zoneless text, and never the environment" {
    printf 't\n03/04/2026 10:00:00.25\n' >in
    TZ=Asia/Tokyo ewatermark -t t --time-format '%d/%m/%Y %H:%M:%S.%f' --fields _watermark in |
        same _watermark 2026-04-03T10:00:00.250Z
    printf 't\n2026-07-01 12:00:00.000001\n' >in
    fails 1 in:2 --input-tz -- ewatermark -t t --tz Europe/Paris in
    ewatermark -t t --input-tz America/New_York --tz Europe/Paris --fields _watermark in |
        same _watermark 2026-07-01T18:00:00.000001+02:00
    ewatermark -t t --time-output ms --fields _watermark in | same _watermark 1782907200000.001
}

@test "empty input is valid" {
    for command in 'ewindow -t t' 'ewatermark -t t' 'ededup-upsert -k k' ecdc-apply 'ediff -k k - /dev/null'; do
        $command </dev/null | same
    done
    echo t,k | window -k k --tumble 1s | same k,window_start,window_end,count
    echo t,k | mark | same t,k,_watermark
    echo '[]' | mark | same
}

@test "--skip counts CR line ends, and --header picks the delimiter that fits it" {
    printf 'title\rshop,amount\ra,1.50\rb,\ra,2.25\r' | like_clean --skip 1
    echo '1,a|b|c' | ewindow --header t,k -k k | same k,count 'a|b|c,1'
    fails 1 --delimiter -- ewindow --header k,x,y <<<'a;1,5;2,5'
}

@test "a header whose first name is empty is no title" {
    printf ',value\n0,5\n1,6\n2,7\n' | ewindow | same count 3
}

@test "--set reaches a column in another case, and paths inside what it sets" {
    printf 'Amount\n1\n2\n' | ewindow --set 'Amount=Amount * 100' --where 'AMOUNT > 150' -a sum:amount | same amount_sum 200
    echo '{"u":{"id":1},"w":{"id":2}}' | ewindow --set u=w -k u.id | same '{"u.id":2,"count":1}'
    echo '{"tax":1}' | ewindow --set taxi=taxi -a sum:taxi | same '{"taxi_sum":null}'
}

@test "a pattern may have PM after a fraction" {
    printf 't\n%s\n%s\n' '2026-01-01 12:04:05.250 AM' '2026-01-01 03:04:05.250 PM' |
        ewatermark -t t --time-format '%Y-%m-%d %I:%M:%S.%f %p' --fields _watermark |
        same _watermark 2026-01-01T00:04:05.250Z 2026-01-01T15:04:05.250Z
}

@test "an encoding that holds a letter back gives it up at the end" {
    printf 'k\nabc' | ewindow -k k --encoding CP1258 | same k,count abc,1
}
