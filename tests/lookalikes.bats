#!/usr/bin/env bats
# Lines that are not data, and text whose quotes and backslashes can be read in two ways.

load helpers

# records ARGUMENT...: every record, as NDJSON. Any warning fails the test.
records() {
    esalt -k id -n 1 --to ndjson "$@" 2>said | sed -E 's/,"_salt":0,"_partition":0//'
    [[ ! -s said ]] || { cat said >&2 && return 1; }
}

# silent COMMAND...: it must succeed without a word.
silent() {
    "$@" 2>said
    [[ ! -s said ]] || { cat said >&2 && return 1; }
}

@test "a repeated header may have another order, case, quoting or padding" {
    local header size
    for header in 'id,price,qty' '\xef\xbb\xbfID,Price,QTY\r' '"id","price","qty"' '\xef\xbb\xbf"id","price","qty"' \
        'id, price, qty' 'sep=,\nid,price,qty,'; do
        printf 'id,qty,price\n1,2,10\n%b\n2,30,1\nid,qty,price\n3,4,50\n' "$header" >in
        for size in 1 24 0; do
            ETIDE_BLOCK_SIZE=$size records <in |
                same '{"id":1,"qty":2,"price":10}' '{"id":2,"qty":1,"price":30}' '{"id":3,"qty":4,"price":50}'
        done
    done
}

@test "the order of a repeated header holds across blocks and threads" {
    awk 'BEGIN { for (file = 0; file < 40; file++) {
        print file % 3 ? "one,two" : "two,one"
        for (i = 0; i < 500; i++) print file % 3 ? "1,2" : "2,1" } }' >in
    for jobs in 1 4; do
        ETIDE_BLOCK_SIZE=700 silent ewindow -j $jobs -a count,sum:one,sum:two < <(cat in) |
            same count,one_sum,two_sum 20000,20000,40000
    done
}

@test "a second header with other columns is followed, refused or warned of" {
    rows id,qty,price 1,2,10 price,id 30,2 >in
    fails 0 in:3 'no column "qty"' -- ededup-upsert -k id in -o out.csv
    same id,qty,price 1,2,10 2,,30 <out.csv
    rows id,qty 1,2 qty,id,note 3,4, id,qty 5,6 >in
    fails 1 in:3 'second header' -- ewindow in
    ededup-upsert -q -k id --rejects bad in | same id,qty 1,2 5,6
    rows id,qty 1,2 'id;qty' '3;4' >in
    fails 1 in:3 'another delimiter' -- ewindow in
    rows id,qty,price 1,2,3 shop,id,qty a,4,5 >in
    fails 0 in:3 'second header' -- ewindow in
    fails 0 stdin:3 'second header' -- ewindow < <(rows id 1 id 2)
    fails 0 '--skip 1' -- ewindow --header id,qty < <(rows id,qty 1,2)
    rows 0,1 1,0 5,6 | silent ewindow -a sum:0 | same 0_sum 6
}

@test "a row that looks like a header or totals survives a pipe and --into" {
    rows '{"name":"name","type":"type"}' '{"name":"type","type":"name"}' '{"name":"Total","type":5}' >in
    ededup-upsert -k name --into table.csv in
    echo '{"name":"z","type":1}' | silent ededup-upsert -k name --into table.csv
    silent ewindow table.csv | same count 4
    rows name,type name,type z,1 >old.csv
    fails 0 old.csv:2 'read as a record' -- ededup-upsert -k name --into old.csv <<<'{"name":"y"}'
    silent ewindow old.csv | same count 3
    rows '"k","v"' '"a",1' '"Total",1' >quoted
    fails 1 quoted:3 --totals -- ewindow quoted
}

@test "null markers may be padded" {
    rows 'k;v' 'a;   4.5' 'a;  -999' 'a;" -999 "' 'a;5.5' | ewindow --null -999 -a mean:v | same v_mean 5
    echo '{"v":" -999"}' | ewindow --null -999 -a count:v | same '{"v_count":0}'
}

@test "--quote none is asked for where a quote joins rows, and its output is ordinary" {
    printf 'id\ttitle\n1\t"Open\n2\tplain\n3\t27"\n' >in
    fails 0 in:2 '--quote none' -- ewindow in
    silent ewindow --quote double in | same count 1
    ETIDE_BLOCK_SIZE=1 ededup-upsert -k id --quote none in | records |
        same '{"id":1,"title":"\"Open"}' '{"id":2,"title":"plain"}' '{"id":3,"title":"27\""}'
    fails 1 '--quote none' -- ewindow < <(printf 'id\ttitle\n1\t"Heroes" live\n')
    fails 1 '--quote none' -- ewindow < <(printf 'id\ttitle\n1\t"Open\n')
    fails 0 '--quote none' -- ewindow < <(rows id,title,v '1,"Open,5' '2,27",6')
    rows id,address '1,"12 Main St' 'Town, ST"' | silent ewindow | same count 1
    fails 2 --quote -- ewindow --from ndjson --quote none
}

@test "--escape backslash reads Spark's, MySQL's and PostgreSQL's exports" {
    rows id,note '1,"say \"hi\", ok"' '2,"a\\"' '3,C:\temp' >spark
    fails 1 spark:2 '--escape backslash' -- ewindow spark
    ETIDE_BLOCK_SIZE=1 records --escape backslash spark |
        same '{"id":1,"note":"say \"hi\", ok"}' '{"id":2,"note":"a\\"}' '{"id":3,"note":"C:\\temp"}'
    printf 'id\tnote\n1\ta\\\tb\\\nc\\0\n2\t\\N\n3\tx\ty\n' >mysql
    fails 1 '--escape backslash' -- ewindow mysql
    records -q --escape backslash --rejects bad mysql | same '{"id":1,"note":"a\tb\nc\u0000"}' '{"id":2,"note":null}'
    jq .line bad | same 5
    printf 'id\tnote\n1\ta\\tb\\nc\n2\t\\\\N\n\\.\n' >postgres
    fails 0 postgres:2 '--escape backslash' -- ewindow postgres
    ededup-upsert -k id --escape backslash postgres | records | same '{"id":1,"note":"a\tb\nc"}' '{"id":2,"note":"\\N"}'
    fails 0 '--escape backslash' -- ewindow < <(rows id,v '1,\N')
    rows id,v '1,\N' | silent ewindow --null '\N' -a count:v | same v_count 0
    printf 'id\tpath\n1\tC:\\temp\\new\n2\tCORP\\tom\n3\t\\\\host\\share\n' | silent ewindow | same count 3
}

@test "--comment skips lines above, among and below the records, but not inside a cell" {
    rows '# made by "me, v2' id,note '1,"x' '# kept"' '# a,"b' 2,y '// the end' >in
    printf '#' >>in
    for size in 1 0; do
        ETIDE_BLOCK_SIZE=$size records --comment '#' --comment // <in |
            same '{"id":1,"note":"x\n# kept"}' '{"id":2,"note":"y"}'
        rows '// "one' '[' '  // {two' '  {"id": 1,' '   // three ]' '   "url": "//x"}' ']' |
            ETIDE_BLOCK_SIZE=$size records --comment // | same '{"id":1,"url":"//x"}'
    done
    rows '# top' '{"id":1}' '# middle' '{"id":"x",}' >json
    fails 1 --comment -- ewindow json
    fails 1 json:3 --comment -- ewindow --skip 1 json
    fails 1 json:4 -- ewindow --comment '#' json
    fails 0 stdin:3 --comment -- ewindow < <(rows k,v a,1 '# restarted' a,2)
    fails 0 stdin:3 --comment -- ewindow < <(rows k,v a,1 '# restarted, again' a,2)
    fails 0 'read as the header' --comment -- ewindow < <(rows '# logger 4, v2' k,v a,1)
    rows tag,n '#etide,1' '#ff0000,2' | silent ewindow | same count 2
    echo '{"id":"#1"}' | ewindow --comment '#' -k id --to csv | records --comment '#' | same '{"id":"#1","count":1}'
}

@test "an SQL client's rulers and footers are never counted silently" {
    local text
    for text in \
        'k|v\na|1\nb|2\n(2 rows)\nTime: 0.4 ms\n' \
        ' k | v \n---+---\n a | 1\n b | 2\n(2 rows)\n\n' \
        'k,v\n-,-\na,1\nb,2\n\n(2 rows affected)\n' \
        'k   ,v\n----,-----------\na,1\nb,2\n' \
        '+---+---+\n| k | v |\n+---+---+\n| a | 1 |\n| b | 2 |\n+---+---+\n2 rows in set, 1 warning (0.00 sec)\n' \
        '"K","V"\n"a",1\n"b",2\n\n2 rows selected.\n' \
        'k\tv\na\t1\nb\t2\n\n  2 record(s) selected.\n' \
        ' k | v \n---+---\n a | 1\n b | 2\n(2 rows)\n\nQuery 20260302_1, FINISHED, 1 node\n0.2 [2 rows, 0B] [9 rows/s, 0B/s]\n' \
        'v\n-----\n1\n2\n(2 rows)\n' \
        'v\n1\n2\n2 rows selected.\n'; do
        printf '%b' "$text" >in
        run ewindow in
        [[ $output == *'--totals drop'* ]]
        silent ewindow --totals drop -a count,sum:v --to csv in | same count,v_sum 2,3
        silent ewindow --totals drop --to csv in | same count 2
    done
    rows k,v '(2 rows),' | silent ewindow --totals keep | same count 1
    rows shop,note '3 rows,5' -,- | silent ewindow | same count 2
}

@test "a cut last line, a line of units and a footer are warned of" {
    fails 0 stdin:3 'cut short' -- ewindow < <(printf 'k,v,w\na,1,2\nb,1')
    printf 'k,v,w\na,1\nb,1,2' | silent ewindow | same count 2
    ETIDE_BLOCK_SIZE=1 fails 0 stdin:3 units -- ewindow < <(rows k,v ',[kg]' a,1)
    fails 0 'second line of names' -- ewindow < <(rows day,amount Tag,Betrag 2026-01-02,1)
    rows k,v,w a,n/a,absent b,1,2 | silent ewindow | same count 2
    fails 0 stdin:3 footer -- ewindow < <(rows k,v a,1 'Source: the census,')
    fails 0 stdin:3 footer -- ewindow < <(rows k,v a,1 'All figures are provisional')
    rows k,v 'Bank of America,' 'New York' | silent ewindow | same count 2
}

@test "NaN and Infinity in JSON are null if --null says so" {
    rows '{"id":1,"a":NaN,"b":[-Infinity,"NaN \" NaN"]}' >in
    fails 1 '--null NaN' -- ewindow in
    fails 1 '--null -Infinity' -- ewindow --null NaN in
    records --null NaN --null -Infinity in | same '{"id":1,"a":null,"b":[null,"NaN \" NaN"]}'
    echo '[{"id": 1, "a": Infinity}]' | records --null Infinity | same '{"id":1,"a":null}'
}

@test "half a surrogate pair passes through, in values, keys and names" {
    rows '{"id":"\ud83d","\udc00":"x\ud83d\u0041"}' '{"id":"\uD83D","\udc00":1}' '{"id":"\ud83e"}' '{"id":"\\ud83d"}' >in
    ewindow -k id in | sort | same '{"id":"\\ud83d","count":1}' '{"id":"\ud83d","count":2}' '{"id":"\ud83e","count":1}'
    for format in csv tsv; do
        head -1 in | ededup-upsert -k id --to $format | iconv -f UTF-8 -t UTF-8 | records |
            same '{"id":"\ud83d","\udc00":"x\ud83dA"}'
    done
    head -1 in | ewindow -k id --to table | grep -F '\ud83d'
}

@test "a JSON field that is used and occurs twice is warned of" {
    rows '{"a":1,"v":1}' '{"a":1,"v":1}' '{"a":1,"v":1,"v":2}' '{"a":1,"v":1,"v":2}' >in
    fails 0 in:3 '"v" more than once' -- ewindow -a sum:v in
    silent ewindow -a sum:a in | same '{"a_sum":4}'
    fails 0 '"u.id" more than once' -- ewindow -k u.id <<<'{"u":{"id":1,"id":2}}'
    rows '{"u.id":2,"u":{"id":1}}' '{"u":{"id":1},"u.id":2}' | silent ewindow -k u.id | same '{"u.id":2,"count":2}'
}

@test "an access log may have a host or forwarded addresses in front" {
    local front
    for front in 'example.org:443 192.0.2.1' '192.0.2.1, 10.0.0.1, 10.0.0.2' '192.0.2.1,10.0.0.1 10.0.0.2' \
        'example.org "192.0.2.1, 10.0.0.1"' '- 192.0.2.1' '10.0.0.9:80 192.0.2.1' '192.0.2.1 example.org' 192.0.2.1; do
        echo "$front - jo ann [02/Mar/2026:09:00:00 +0000] \"GET / HTTP/1.1\" 304 -" |
            ewindow --from access-log -k ip,ident,user,bytes --to csv | same ip,ident,user,bytes,count '192.0.2.1,,jo ann,0,1'
    done
    echo 'example.org:80 ::1, 10.0.0.1 - - [02/Mar/2026:09:00:00 +0000] "GET / HTTP/1.1" 200 5' |
        ewindow --from access-log -k host,ip,extra --to csv | same host,ip,extra,count example.org:80,::1,10.0.0.1,1
}

@test "an option for delimited text warns when all the input is JSON" {
    fails 0 '--delimiter has no effect' -- ewindow --delimiter ';' --to csv clicks.ndjson
    silent ewindow --delimiter , clicks.ndjson clicks.csv
}

@test "the spaces that align an SQL client's columns are no part of the cells" {
    local text size
    for text in \
        '+----+------+\n| id | name |\n+----+------+\n|  1 | a    |\n| 22 | b c  |\n+----+------+\n' \
        '| id | name |\n|---:|------|\n|  1 | a    |\n| 22 | b c  |\n' \
        'id  ,name \r\n----,-----\r\n   1,a    \r\nid  ,name \r\n----,-----\r\n  22,b c  \r\n'; do
        for size in 1 0; do
            printf '%b' "$text" | ETIDE_BLOCK_SIZE=$size silent ededup-upsert -k id --totals drop --fields id,name --to csv |
                same id,name 1,a '22,b c'
        done
    done
    rows ' id ' ---- ' a' '(1 row)' | records --totals drop | same '{"id":"a"}'
    rows 'id ,name' '1,a ' | records --totals drop | same '{"id":1,"name":"a "}'
}

@test "the header of a file with no rows is not taken for units" {
    rows id,qty,price id,qty,price 1,2,3 | records | same '{"id":1,"qty":2,"price":3}'
    printf 'id,qty,price\n\xef\xbb\xbfprice,id,qty\n3,1,2\n' | records | same '{"id":1,"qty":2,"price":3}'
}

@test "a comment that has as many cells as the header is warned of" {
    fails 0 stdin:3 --comment -- ewindow < <(rows k,v a,1 '#restarted at noon, by hand')
    rows k,v '#ff0000,1' '#1 hit,2' '#rust #go,3' '"#quoted as data",4' | silent ewindow | same count 4
    rows '{"k":"#restarted at noon","v":1}' | eselect --to csv | silent ewindow | same count 1
}

@test "a doubt about the file of --into names no option that would not apply to it" {
    local line
    rows id,v 2,b >new.csv
    for line in '# restarted' '(1 row)'; do
        rows id,v 1,a "$line" >all.csv
        fails 0 all.csv:3 'give it as input' -- ededup-upsert -k id --into all.csv new.csv
        silent ededup-upsert -k id --into all.csv new.csv
    done
}

@test "the snapshot of --base is read as the options say" {
    rows id,v '1,\N' '# restarted' v,id '"b \"c\"",2' '(2 rows)' >base.csv
    rows '{"id":3,"v":"d","_op":"c"}' >log.ndjson
    silent ecdc-apply -k id --base base.csv --escape backslash --comment '#' --totals drop log.ndjson |
        same '{"id":1,"v":null}' '{"id":2,"v":"b \"c\""}' '{"id":3,"v":"d"}'
    rows id,v 1,5 Total,5 >base.csv
    fails 0 base.csv:3 '--totals drop' -- ecdc-apply -k id --base base.csv log.ndjson
}
