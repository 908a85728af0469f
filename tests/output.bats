#!/usr/bin/env bats
# How rows are written.

load helpers

@test "values and field order pass through untouched" {
    local record='{"z":19.90, "t":1,"id":123456789012345678901234567890,"s":"\u00e9\/","n":{"a": [1E2]}'
    echo "$record}" | mark | same "$record"',"_watermark":1}'
    printf 't,a,b\r\n1,007,"19.90"\r\n' | mark | same t,a,b,_watermark '1,007,"19.90",1'
}

@test "CSV becomes JSON with numbers only where JSON can spell them" {
    printf 't,a,b,c,d,e,f,g\n1,19.90,007,+1,true,,"","say ""hi""\\"\n' | mark --to ndjson |
        same '{"t":1,"a":19.90,"b":"007","c":"+1","d":"true","e":null,"f":"","g":"say \"hi\"\\","_watermark":1}'
}

@test "JSON becomes CSV with nested values as JSON text" {
    printf '%s\n' '{"t":1,"a":{"b":[1,"x"]},"s":"l1\nl2","e":""}' '{"e":null,"t":2}' | mark --to csv |
        same t,a,s,e,_watermark '1,"{""b"":[1,""x""]}","l1' 'l2","",1' 2,,,,2
}

@test "a field that appears after the header is an error naming --fields" {
    printf '%s\n' '{"t":1}' '{"t":2,"u":{"id":3}}' >in
    fails 1 in:2 '"u"' --fields -- mark --to csv in
    mark --to tsv --fields u.id,t in | same $'u.id\tt' $'\t1' $'3\t2'
}

@test "the output follows the first input, delimiter included, unless told otherwise" {
    printf 't;v\n1;2,50\n' >in
    mark in | same 't;v;_watermark' '1;2,50;1'
    mark --to csv in | same t,v,_watermark 1,2.50,1
    mark -o out.jsonl.gz in
    gzip -dc out.jsonl.gz | same '{"t":1,"v":2.50,"_watermark":1}'
    mark -o out.csv --to tsv in
    same $'t\tv\t_watermark' $'1\t2.50\t1' <out.csv
}

@test "an output that ends in .zst is zstd, in the format of the ending before that" {
    (echo t && seq 100000 && echo x) >in
    mark -o plain.ndjson --rejects bad.csv in
    mark -o out.ndjson.zst --rejects bad.csv.zst --stats stats.zst in
    zstd -dc out.ndjson.zst | cmp - plain.ndjson
    zstd -dc bad.csv.zst | cmp - bad.csv
    zstd -dc stats.zst | jq -e .
    mark -o empty.zst /dev/null
    zstd -dc empty.zst | same
}

@test "an ending of another compression never passes in silence" {
    for ending in xz bz2; do fails 2 '.gz or .zst' -- ewindow -o out.csv.$ending clicks.csv; done
    fails 0 'out.lz4 will be plain text' -- ewindow -o out.lz4 clicks.csv
    fails 0 'out.csv.GZ will be plain text' -- ewindow -o out.csv.GZ clicks.csv
}

@test "nor does the ending of a format that is not written" {
    for name in out.avro out.orc out.avro.gz OUT.XLSX; do
        fails 0 "$name will be text" -- ewindow -o $name clicks.csv
    done
    ewindow -o out.avro.csv clicks.csv 2>&1 | same
}

@test "a field that is set again keeps its place" {
    echo '{"_watermark":0,"t":5}' | mark | same '{"_watermark":5,"t":5}'
    printf '_watermark,t\n0,5\n' | mark | same _watermark,t 5,5
}

@test "a table aligns by display width, and shows controls as escapes" {
    printf '%s\n' '{"k":"日本","v":1000}' '{"k":"é\u001b","v":5}' | ewindow -k k -a s=sum:v --to table |
        same 'k         s' 'é\x1B     5' '日本   1000'
}

@test "a spreadsheet's text can never be a formula" {
    printf '{"t":1,"=h":"%s"}\n' '=1+1' '@x' ' +1' '-a,b' 'a;=1' >in
    echo '{"t":1,"=h":-5}' >>in
    mark --to spreadsheet --fields =h in | same "'=h" "'=1+1" "'@x" "' +1" "\"'-a,b\"" '"a;=1"' -5
}

@test "a row of nulls is still a row, and repeated column names keep their values" {
    echo '{"a":null,"b":null}' | ewindow -k a -a sum:b --to csv | ewindow | same count 1
    printf 't,x,x\n1,1,2\n' >1.csv
    printf 'x,x,t\n3,4,2\n' >2.csv
    mark 1.csv 2.csv | same t,x,x,_watermark 1,1,2,1 2,3,4,2
}

@test "a warning about --fields does not hide a failed check" {
    fails 3 comment 'behind the watermark and dropped' -- mark --sort --fields t,comment <<<$'{"t":9}\n{"t":1}'
}

@test "an empty --fields, as from a variable that is not set, writes every field and warns" {
    rows id,a 1,2 | ededup-upsert -k id --fields '' 2>&1 |
        same 'ededup-upsert: --fields is empty, so every field is written' id,a 1,2
}
