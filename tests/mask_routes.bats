#!/usr/bin/env bats
# The routes by which a tagged value could leave elineage mask. Every such value holds SECRET.
# shellcheck disable=SC2016

load helpers

export ETIDE_LINEAGE=lineage ETIDE_TAGS=tags

# hidden [OPTION...]: mask succeeds, shows no secret anywhere, and lets the word "plain" through.
hidden() {
    elineage mask "$@" >masked 2>said || { cat said && return 1; }
    cat masked said
    run ! grep SECRET masked said lineage
    grep -q plain masked
}

# refused TEXT [OPTION...]: mask fails with this text, and shows no secret.
refused() {
    fails 1 "$1" -- elineage mask "${@:2}"
    run ! grep SECRET "$BATS_TEST_TMPDIR"/std{out,err} lineage
}

people() {
    rows id,ts,email,note 1,2026-01-01T00:00:09Z,SECRET1,plain 2,2026-01-01T00:00:01Z,SECRET2,plain >u.csv
    rows 'u.csv:email pii' >tags
}

@test "a second column of the tagged name is masked, under whatever name a tool gives it" {
    rows 'u.csv:email pii' >tags
    rows 'id,email,note,email, EMAIL ' 1,SECRET1,plain,SECRET2,SECRET3 >u.csv
    hidden u.csv
    grep -q 'more than one column is called "email"' said
    hidden u.csv --to ndjson
    eselect u.csv | hidden
    eselect u.csv --to ndjson | eselect --set other=email_2 --fields other,note | hidden
    rows id,email 1,public >v.csv
    ejoin -k id -w u.csv v.csv | hidden
    grep -q public masked
    ETIDE_LINEAGE='' eselect u.csv --to ndjson >copy
    rm lineage
    hidden --dataset u.csv copy
}

@test "a column that only ends in _2 is its own" {
    rows 'u.csv:line pii' >tags
    rows line,line_2 SECRET,plain >u.csv
    hidden u.csv
    same <said
    eselect u.csv --to ndjson | hidden
}

@test "case, padding and the endings of clashes do not hide a name in JSON" {
    rows 'u:émail pii' >tags
    rows '{"émail":"SECRET","émail":"SECRET","ÉMAIL":"SECRET"," émail\u00a0":"SECRET","émail_right":"SECRET","émail_envelope":"SECRET","n":"plain"}' >u
    hidden u
    eselect u | hidden
}

@test "a field is not taken for the one that --set gives a similar name" {
    rows 'u:email pii' 'u:who.mail pii' >tags
    rows '{"email":"SECRET","who.mail":"SECRET"}' >u
    eselect --set "EMAIL='plain'" --set who=1 --set "n='plain'" u | hidden
    people
    eselect --set "EMAIL='plain'" --fields email u.csv | hidden
}

@test "a tag follows a name that an option spells in another case, and a key inside an object" {
    people
    ededup-upsert -k id --merge aggregate -a TS=max:email u.csv | hidden
    rows '{"who":{"mail":"other"},"n":"plain"}' >left
    ejoin -k who.mail --right-key email --take note --how full -w u.csv left | hidden
}

@test "a tagged column is found in every envelope, even if the envelope has that name too" {
    rows 'log:email pii' >tags
    rows '{"email":"SECRET","key":"{\"email\":\"SECRET\"}","payload":"{\"email\":\"SECRET\",\"n\":\"plain\"}","data":"plain"}' >log
    hidden log
    eselect --unwrap payload log | hidden
    rows '{"email":"SECRET","after":{"db.t.Value":{"email":{"string":"SECRET"},"n":"plain"}},"before-image":{"email":"SECRET"},"BI_email":"SECRET"}' >log
    hidden log
    rows '{"email":"SECRET","columns":[{"name":"email","value":"SECRET"}],"table":"plain"}' >log
    hidden log
    rows 'in:who.mail pii' >tags
    rows '{"who":{"mail":"SECRET"},"body":{"who":{"mail":"SECRET"},"n":"plain"}}' >in
    eselect --unwrap body --fields who_envelope.mail,who.mail,n in | hidden
}

@test "a tag on a change's new row is on its old row, and on the statement" {
    rows '{"op":"u","before":{"id":1,"email":"SECRET"},"after":{"id":1,"email":"SECRET","n":"plain"},"source":{"lsn":1}}' >log
    for column in after.email before.email email; do
        rows "log:$column pii" >tags
        hidden log
        ecdc-apply -k id --changes log | hidden
    done
    jq -c '{payload: tojson}' log >wrapped
    rows 'wrapped:email pii' >>tags
    eselect --unwrap payload wrapped | elineage mask | jq -c .source | same '{"lsn":1}'
    jq -c '.source.query = "update t set email = SECRET"' log | hidden --dataset log
    rm lineage
    jq -c '{topic: "plain", payload: tojson}' log | hidden --dataset log
}

@test "an unrelated member with the tagged name warns, and is masked where it repeats the value" {
    rows 'u:email pii' >tags
    rows '{"email":"SECRET","user":{"email":"SECRET"},"shop":{"email":"plain"}}' >u
    hidden u
    grep -q '"shop.email" is named like a tagged column' said
}

@test "a misspelt tag is refused though a column is named like an envelope" {
    rows 'u.csv:emial pii' >tags
    rows email,data SECRET,1 >u.csv
    refused '"email"' u.csv
}

@test "a source that is read under other names is refused, whatever earlier runs saw" {
    people
    hidden u.csv
    refused --header --header a,b,c,d --skip 1 u.csv
    eselect --header a,b,c,d --skip 1 u.csv | refused --header
    hidden --header a,b,email,d --skip 1 u.csv
}

@test "a source that has lost its tagged column since an earlier run gets a warning" {
    people
    hidden u.csv
    same <said
    sed -i 1s/email/mail/ u.csv
    fails 0 'no longer has the tagged column "email"' -- elineage mask u.csv
}

@test "each tool's output is masked, and none is refused" {
    people
    rows id,ts,email,note 1,2026-01-01T00:00:00Z,SECRET3,plain >w.csv
    rows 'w.csv:email pii' >>tags
    while read -ra job -u 9; do
        "${job[@]}" u.csv | hidden
    done 9<<'JOBS'
ewindow -k note -a first:email,collect:email,max:email
ewindow -k note -a max:email --partial
ewindow -k note,email -t ts --tumble 1m --fill
ewatermark -t ts --delay 1h
ededup-upsert -k id -t ts --scd2
ededup-upsert -k id --changes --state state --batch 1
esalt -k email -n 2
eselect --rename contact=email --sort contact --limit 1
ediff -k id w.csv
ejoin -k id --how full -w w.csv
easof-join -k id -t ts -w w.csv
JOBS
    ewindow -t ts --tumble 1s --delay 0s --late late u.csv >/dev/null
    hidden late
}

@test "a field of either side is masked after waiting unseen in a join's state" {
    rows 'left1:card pii' 'right1:email pii' >tags
    rows '{"id":1,"t":5,"card":"SECRET"}' >left1
    rows '{"id":1,"t":1}' '{"id":2,"t":9}' '{"id":1,"t":4,"email":"SECRET","note":"plain"}' \
        '{"id":2,"t":0,"email":"SECRET","note":"plain"}' >right1
    rows '{"id":2,"t":20}' >left2
    job=(ejoin -k id -t t --time-format s --within 2s --delay 3s --how inner --prefix r_ --right-set 'copy=upper(email)'
        --state state --late late)
    "${job[@]}" --batch 1 -w right1 left1 | same
    "${job[@]}" --batch 2 -w /dev/null -o out left2
    hidden out
    jq -c '[.id, .r_t, .r_note, has("card"), has("r_copy")]' masked | same '[1,4,"plain",true,true]'
    hidden late
}

@test "a table's changes are masked, and their own fields pass" {
    people
    etable append t u.csv
    etable delete t --where 'id = 1'
    etable changes t --since -1 --version-field v | hidden
    jq -c '[._op, .v]' masked | same '["c",0]' '["c",0]' '["d",1]'
    same <said
}

@test "a tag follows a table's column through a rename, and through a restore of the old name" {
    people
    etable append t u.csv
    etable alter t --rename contact=email -q
    etable read t | hidden
    etable append other --fields id,note u.csv
    etable alter other --rename email=id -q
    etable append other --fields email,note u.csv
    etable restore other --snapshot 0
    etable changes other --since -1 | hidden
    echo '{"user":{"email":"SECRET"},"note":"plain","all":[{"email":"SECRET"}]}' >nested.ndjson
    rows 'nested.ndjson:user.email pii' 'nested.ndjson:all pii' >tags
    etable append nested --schema 'user struct<email string>, note string, all array<struct<email string>>' nested.ndjson
    etable alter nested --rename who=user,contact=user.email,contact=all.element.email -q
    etable read nested | hidden
}

@test "a tag follows an update from one column to another, and stays on its own" {
    people
    etable append t u.csv
    etable update t --set 'id=email' --set 'email=email || note' --where true
    etable read t | hidden
    same <said
}

@test "a commit to a table that left no lineage gets a warning" {
    people
    etable append t u.csv
    ETIDE_LINEAGE='' etable append t u.csv
    etable append t u.csv
    etable read t | hidden
    grep -q 'a run with no lineage wrote rows to .*/t in version 1' said
    sed -i 's|"etide/[^"]*"|"Apache-Spark/4"|' t/_delta_log/*1.json
    etable read t | hidden
    grep -q 'another engine wrote rows to .*/t in version 1' said
    fails 0 'another engine' -- elineage upstream t:note
    etable read t | hidden --trust t
    same <said
}

@test "a bad record is shown neither in a message nor among the rejects" {
    rows 'u:email pii' >tags
    for bad in '{"email":"SECRET",}' '{"id":1,"SECRET"}' '{"SECRET":x}' '{"email":"a\"SECRET' $'{"email":"\xffSECRET"}' SECRET; do
        rows '{"email":"SECRET","n":"plain"}' "$bad" >u
        refused u:2: u
        hidden u --rejects bad --stats stats
        jq -c '[.line, .raw, .raw_base64]' bad | same '[2,"***",null]'
        run ! grep SECRET bad stats
    done
    people
    rows '3,x,SECRET,plain,more' >>u.csv
    refused 'has 5 cells' u.csv
    people
    refused u.csv:2: --where 'email + 1 > 0' u.csv
}

@test "a first line that may be a record is not quoted" {
    people
    rows SECRET1,SECRET1 SECRET2,plain >headless
    refused 'cannot be known' <(cat headless)
    elineage mask u.csv >/dev/null
    refused 'cannot be known' --dataset u.csv headless
    cp headless u.csv
    rm lineage
    refused 'no column "email"' u.csv
    refused 'no column "id"' --where 'id = 1' u.csv
    printf 'SECRET\xff,1\n' >u.csv
    refused --encoding u.csv
}

@test "another tool's rejects are masked, even if it kept no lineage" {
    people
    rows 3,SECRET,, >>u.csv
    ETIDE_LINEAGE='' ewindow -q -t ts --tumble 1m --rejects bad u.csv >/dev/null
    sed -i s/u.csv/plain/ bad
    hidden --dataset u.csv bad
}

@test "a function of a whole row has every column's tags, and a count has none" {
    rows 'users:email pii' >tags
    rows 'create table users (id int, email text);' \
        'create function find(int) returns text language sql as $$ select inner_find($1) $$;' \
        'create function inner_find(int) returns text language sql as $$ select email from users where id = $1 $$;' \
        'create view v as select hash(*) a, f(t.*) b, to_json(t) c, t::text d, t.to_json e, array_agg(*) f, row(t.*) g,' \
        '    find(1) h, count(*) n from users t;' \
        'create view w as select object_construct(*) a from (select id from users) t;' | elineage scan >/dev/null
    rows a,b,c,d,e,f,g,h,n SECRET,SECRET,SECRET,SECRET,SECRET,SECRET,SECRET,SECRET,plain | hidden --dataset v
    rows a plain | hidden --dataset w
}

@test "JSON text that has the tagged member is masked in a field of any name" {
    rows 'u:email pii' >tags
    rows '{"email":"SECRET","raw":"{\"email\":\"SECRET2\"}","in":{"a":["{\"email\" : \"SECRET3\"}"]},"n":"{\"plain\":\"email\"}"}' >u
    hidden u
    grep -q '"raw" holds JSON text' said
    rm lineage
    rows email,raw,n 'SECRET,"{""email"":""SECRET2""}",plain' >u
    hidden u
}

@test "a tagged value is masked where its record repeats it" {
    rows 'u:email pii' >tags
    while read -r record; do
        rm -f lineage
        rows "$record" >u
        hidden u
        grep -q 'repeats a tagged value' said
    done <<'RECORDS'
{"email":"SECRET@x","note":"ask SECRET\u0040x.","in":[{"to":"<SECRET@x>"}],"n":"plain"}
{"topic":"plain","key":"SECRET","payload":"{\"email\":\"SECRET\"}"}
{"type":"plain","data":[{"email":"SECRET"}],"sql":"insert into t values ('SECRET')"}
RECORDS
    rm lineage
    rows 'email,user.email,email (2),email.1,email1,n' SECRET,SECRET,SECRET2,SECRET3,SECRET,plain >u
    hidden u
}

@test "a value that two fields may share by chance is left, with a warning only if it is long" {
    rows 'u:age pii' 'u:born pii' 'u:city pii' >tags
    rows age,born,city,count,day,shop 30,2000-01-01,Rome,30,2000-01-01,Rome >u
    elineage mask u 2>&1 | same age,born,city,count,day,shop '***,***,***,30,2000-01-01,Rome'
    sed -i s/Rome/London/g u
    fails 0 '"shop" has no tag' 'not masked' -- elineage mask u
    grep -q ',London$' "$BATS_TEST_TMPDIR/stdout"
}

@test "a column that SQL picks by position, pattern or string has every column's tags" {
    rows 'users:email pii' >tags
    rows 'create table users (id int, email text);' \
        "create view v as select #2 a, 'x'||#2 b, \$2 c, identifier('email') d, id # 1 n from users where id = \$1;" \
        "create view w as select id, columns('em.*') as a from users;" | elineage scan >/dev/null
    rows a,b,c,d,n SECRET,SECRET,SECRET,SECRET,plain | hidden --dataset v
    rows id,a 1,SECRET | refused COLUMNS --dataset w
}

@test "a header that is skipped, or replaced by one in another order, is refused" {
    people
    hidden u.csv
    refused 'another place' --header id,email,ts,note --skip 1 u.csv
    eselect --header id,email,ts,note --skip 1 u.csv | refused 'another place'
    refused --skip --skip 1 u.csv
    refused --comment --comment id u.csv
    hidden --header ts,id,email,note --skip 1 u.csv
    sed -i '1i a title' u.csv
    hidden --skip 1 u.csv
}

@test "what an expression takes from a tagged value is masked, through arrays, patterns and casts" {
    echo '{"people":[{"email":"SECRET1"}],"user":{"email":"SECRET2"},"note":"plain"}' >u.ndjson
    rows 'u.ndjson:people pii' 'u.ndjson:user.email pii' >tags
    for expression in 'people[0].email' "user['email']" "regexp_extract(user.email, '.*')" 'user::varchar' \
        "regexp_replace(note, '.*', user.email)" "greatest(people[-1]['email'], 'A')"; do
        eselect --set "x=$expression" --fields x,note u.ndjson | hidden
    done
}

@test "a repeated column is hidden in a partition too, where each record gains its folder's field" {
    mkdir -p people/day=1
    rows email,email a@b,c@d >people/day=1/part.csv
    echo 'people:email pii' >folder.tags
    elineage mask -q --tags folder.tags people | same email,email_2,day '***,***,1'
    eselect -q people | elineage mask -q --tags folder.tags | same email,email_2,day '***,***,1'
}

@test "the field of --filename is hidden where a tagged column's value is in the path" {
    rows name,day Al,1 >names.csv
    echo 'names.csv:name pii' >folder.tags
    eselect --partition-by name -o by_name/part.csv names.csv
    eselect --partition-by day -o by_day/part.csv names.csv
    etable append table --partition-by name names.csv
    for input in by_name by_name/name=Al/part.csv table; do
        eselect --filename f --fields f --to csv "$input" | elineage mask --tags folder.tags | same f '***'
    done
    eselect --filename f --fields f by_day | elineage mask -q --tags folder.tags | same f by_day/day=1/part.csv
}
