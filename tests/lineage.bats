#!/usr/bin/env bats
# The events of runs, and what elineage makes of them.

load helpers

export ETIDE_LINEAGE=lineage

# walk VERB COLUMN [OPTION...]: FILE:COLUMN:DISTANCE for each, with ~ before the indirect ones.
walk() {
    elineage "$@" | jq -r '"\(if .kind == "indirect" then "~" else "" end)\(.dataset | sub(".*/"; "")):\(.column):\(.distance)"' |
        LC_ALL=C sort | paste -sd' '
}

sources() {
    walk upstream "$1" --direct
}

@test "a score is traced through a pipe to the ratings, and to no column that played no part" {
    easof-join -k shop -t ts -w ratings.csv clicks.ndjson | ewindow -k page -a score=mean:rating -o scores.csv
    sources scores.csv:score | same ratings.csv:rating:2
    walk upstream scores.csv:score | same "ratings.csv:rating:2 ~clicks.ndjson:page:2 ~clicks.ndjson:shop:2 ~clicks.ndjson:ts:2$(
        ) ~ratings.csv:available_at:2 ~ratings.csv:shop:2 ~ratings.csv:valid_from:2"
    walk downstream ratings.csv:rating | same scores.csv:score:2
    walk downstream clicks.ndjson:amount | same ''
}

@test "every tool appends one event, naming files by absolute path, given or redirected; and none when unset" {
    while read -ra job -u 9; do
        rm -f lineage
        "${job[@]}" - <clicks.csv >out
        jq -r --arg tool "${job[0]}" 'select(.job.name == $tool and .eventType == "COMPLETE") | .inputs[].name, .outputs[].name' lineage >names
        wc -l <lineage | same 1
        grep -qxF "$PWD/clicks.csv" names
        tail -1 names | same "$PWD/out"
    done 9< <(every_job)
    rm lineage
    ETIDE_LINEAGE='' ewindow clicks.csv
    [[ ! -e lineage ]]
    ETIDE_LINEAGE=no/folder fails 1 ETIDE_LINEAGE -- ewindow clicks.csv -o never
    [[ ! -e never ]]
}

@test "an event has what OpenLineage requires, and a failed run lists no output" {
    ewindow -k shop -a n=distinct:user --where 'id > 1' -o out.csv clicks.csv
    jq -e '(.eventTime | test("^20..-..-..T.*Z$")) and (.run.runId | test("^[0-9a-f-]{36}$")) and (.schemaURL | endswith("RunEvent")) and
        .producer and .job.namespace and ([.inputs[], .outputs[] | .namespace == "file" and all(.facets[]; ._producer and ._schemaURL)] | all)' lineage
    jq -c '.outputs[0].facets.columnLineage | .fields.n.inputFields[], .dataset[] | [.field, .transformations[][]]' lineage |
        same '["user","DIRECT","AGGREGATION",true]' '["shop","INDIRECT","GROUP_BY",false]' '["id","INDIRECT","FILTER",false]'
    fails 1 -- ewindow -a sum:shop -o out.csv clicks.csv
    tail -1 lineage | jq -c '[.eventType, .outputs]' | same '["FAIL",[]]'
    sources out.csv:n | same clicks.csv:user:1
}

@test "many runs at once each get a whole line, even after one that was cut short" {
    printf '{"eventType":"COMP' >lineage
    jq -nc '[range(400) | {key: "field_\(.)", value: .}] | from_entries' >wide
    seq 24 | xargs -P 12 -I{} eselect wide -o out{}
    tail -n +2 lineage | jq -r '.outputs[0].name' | sort -u | wc -l | same 24
    fails 0 'left out 1 of 25' -- elineage upstream out7:field_9
}

@test "--set, --fields, --unwrap and paths into objects are followed" {
    echo '{"key":"k","payload":"{\"who\":{\"mail\":\"a@b\",\"age\":3},\"n\":1}"}' >in
    eselect --unwrap payload --set 'person=who' --set 'n=n * 2' --set "all=key || n" in |
        eselect --fields person.mail,all,key -o out
    sources out:person.mail | same in:payload.who.mail:2
    sources out:all | same 'in:key:2 in:payload.n:2'
    sources out:key | same in:key:2
}

@test "each operator says where its own columns come from" {
    ewatermark -t ts --delay 1h clicks.csv | ewindow -t ts -k shop --tumble 1m -a sum:amount,max:id --partial | ewindow --combine -o combined
    sources combined:amount_sum | same clicks.csv:amount:3
    sources combined:window_end | same clicks.csv:ts:3
    ejoin -k id -w tuesday.csv --how full monday.csv -o joined
    sources joined:stock_right | same tuesday.csv:stock:1
    sources joined:stock | same monday.csv:stock:1
    sources joined:id | same 'monday.csv:id:1 tuesday.csv:id:1'
    ediff -k id monday.csv tuesday.csv | ededup-upsert -k item --merge aggregate -a total=sum:stock -o totals
    sources totals:total | same 'monday.csv:stock:2 tuesday.csv:stock:2'
    echo '{"op":"c","after":{"id":1,"mail":"a@b"},"source":{"lsn":1}}' >log
    ecdc-apply -k id log -o current
    sources current:mail | same log:after.mail:1
    ewindow -t ts --tumble 1m --delay 0s --late late clicks.csv -o windows
    sources late:user | same clicks.csv:user:1
}

@test "lineage passes through tables, metrics, state, a rename and a file that is added to" {
    etable append t --set 'paid=amount' --fields ts,shop,page,user,paid clicks.ndjson
    etable append t --set 'paid=stock' --fields paid monday.csv
    etable delete t --where 'ts is null'
    etable read t --fields paid >part
    eselect --set paid=rating --fields paid ratings.csv --to ndjson >>part
    mv part all
    sources all:paid | same 'clicks.ndjson:amount:2 monday.csv:stock:2 ratings.csv:rating:1 t:paid:1'
    sed -i 's/clicks.ndjson/t/; s/amount/paid/' shops.yaml
    emetric refresh shops.yaml
    emetric query shops.yaml basket -o answer
    sources answer:basket | same 'clicks.ndjson:amount:2 monday.csv:stock:2 t:paid:1'
    walk downstream t:paid --direct | grep -q 'shops.yaml:basket:1 shops.yaml:revenue:1'
    for day in monday tuesday; do ededup-upsert -k id --state s --batch $day $day.csv -o stock; done
    sources stock:item | same 'monday.csv:item:2 s:item:1 tuesday.csv:item:1'
}

@test "a metric is traced to each of its sources, and a dimension through its joins, also from a rollup" {
    cp "$ROOT"/tests/examples/store/* .
    for _ in sources rollups; do
        emetric query store.yaml net --by country -o answer
        sources answer:net | same 'orders.csv:amount:1 refunds.csv:amount:1'
        walk upstream answer:country | same "customers.csv:country:1 ~customers.csv:id:1 ~customers.csv:valid_from:1$(
            ) ~orders.csv:at:1 ~orders.csv:customer_id:1 ~orders.csv:id:1 ~refunds.csv:at:1 ~refunds.csv:order_id:1"
        emetric refresh store.yaml
    done
    emetric query store.yaml revenue --by customer.country,is_large -o answer
    sources answer:customer.country | same customers.csv:country:1
    sources answer:is_large | same orders.csv:amount:1
    sources store.yaml:refunded | same refunds.csv:amount:1
}

@test "an update adds the sources of its formula to a column, and a partial merge keeps the old ones" {
    etable append t monday.csv
    etable update t --set 'item=stock' --where 'id = 1'
    rows id,stock 1,5 >counted.csv
    etable merge t -k id --partial counted.csv
    etable read t -o all
    sources all:item | grep -o '[a-z]*.csv:[a-z]*' | same monday.csv:item monday.csv:stock
}

@test "an Iceberg table keeps the lineage of what is put in it" {
    etable append t --format iceberg --partition-by 'truncate(1,paid)' --set 'paid=item' --fields id,paid monday.csv
    etable merge t -k id --set 'paid=user' --fields id,paid clicks.csv
    etable alter t --rename owed=paid
    etable read t --fields owed -o all
    sources all:owed >found
    grep -q clicks.csv:user found
    grep -q monday.csv:item found
}

@test "a table keeps the lineage and the tags of each log that was applied into it" {
    head -4 wal2json.ndjson >first
    echo '{"op":"c","after":{"id":1,"mail":"a@b"},"source":{"lsn":1}}' >log
    ecdc-apply --table customers --into customers first
    ecdc-apply --table customers --into customers wal2json.ndjson
    ecdc-apply -k id --into people log
    etable read people -o all
    sources all:mail | grep -q 'log:after.mail'
    echo 'first:city pii' >tags
    etable read customers | elineage mask --tags tags | jq -r .city | same '***' '***'
}

@test "a file that is written again keeps its old lineage only in what was made from it" {
    eselect monday.csv -o step
    eselect step -o first
    eselect tuesday.csv -o step
    sources first:item | same 'monday.csv:item:2 step:item:1'
    sources step:item | same tuesday.csv:item:1
    walk downstream monday.csv:item | same first:item:2
}

@test "a pipe ties its own two ends only, though its inode is used again" {
    mkfifo pipe
    through() {
        "$1" "$2" >pipe 3>&- &
        "${@:3}" <pipe
        wait $!
    }
    plain() { cat "$1"; }
    through eselect monday.csv eselect -o one
    through eselect tuesday.csv eselect -o two
    through eselect monday.csv cat
    sleep 0.02 # A process's start is known only to a hundredth of a second.
    through plain monday.csv eselect -o three
    sources one:item | same monday.csv:item:2
    sources two:item | same tuesday.csv:item:2
    fails 0 'broken at the pipe into eselect' -- elineage upstream three:item
    same <"$BATS_TEST_TMPDIR/stdout"
}

@test "several writers, --exec and process substitution are tied; another program is not" {
    (eselect monday.csv && eselect tuesday.csv) | eselect -o both
    sources both:id | same 'monday.csv:id:2 tuesday.csv:id:2'
    ejoin -k id --exec 'eselect monday.csv' -w <(eselect tuesday.csv) -o joined
    sources joined:item | same monday.csv:item:2
    sources joined:item_right | same tuesday.csv:item:2
    eselect clicks.ndjson | jq -c . | eselect -o cut
    fails 0 'broken at the pipe into eselect' -- elineage upstream cut:id
    fails 0 'broken at the pipe from eselect' -- elineage downstream clicks.ndjson:id
    (eselect monday.csv && echo 9,x,9) | eselect -o mixed
    fails 0 'another program wrote into it too' -- elineage upstream mixed:id
    echo 9,x,9 >>both
    fails 0 'another program has changed it' -- elineage upstream both:id
}

@test "a name that is wrong or ambiguous says so" {
    mkdir a b
    for folder in a b; do eselect monday.csv -o $folder/out.csv; done
    fails 1 'may be' a/out.csv b/out.csv -- elineage upstream out.csv:id
    sources b/out.csv:ID | same monday.csv:id:1
    fails 1 '"monday.csv"' -- elineage downstream mondey.csv:id
    fails 1 '"itme"' '"item"' -- elineage upstream a/out.csv:itme
    fails 2 DATASET:COLUMN -- elineage upstream monday.csv
    fails 1 'monday.csv:1' 'not an OpenLineage event' -- elineage upstream a:b monday.csv
    ETIDE_LINEAGE='' fails 2 ETIDE_LINEAGE -- elineage upstream a:b
}

# arrows: those of the DOT on stdin, by their datasets and columns. An indirect one ends in "?".
arrows() {
    awk -F '"' '/^    label=/ { box = $2 } /\[label=/ { split($1, word, " "); name[word[1]] = box ":" $2 }
        /->/ { split($0, word, "[ ;]+"); print name[word[2]], name[word[4]] (/dashed/ ? "?" : "") }
        /filled/ { split($0, word, " "); print "around", name[word[1]] }' | LC_ALL=C sort
}

@test "--around draws what a column comes from and goes into, and nothing beside that" {
    elineage scan models.sql -o events
    elineage graph events --around staging.customers:ADDRESS | arrows | same 'around staging.customers:address' \
        'crm.customers:email staging.customers:address' 'marts.customer_value:address marts.mailing_list:recipient' \
        'staging.customers:address marts.customer_value:address'
    elineage graph events --around customer_value:orders --direct | arrows | same 'around marts.customer_value:orders' \
        'shop.orders:id marts.customer_value:orders'
    elineage graph events --around customer_value:orders | arrows | grep -x 'marts.customer_value:orders .*country?'
    elineage graph events --around customer_value:orders --format mermaid | grep -c '^  style' | same 1
    fails 1 'no column "adress"' -- elineage graph events --around staging.customers:adress
    fails 2 DATASET:COLUMN -- elineage graph events --around address
}

@test "--around passes through pipes, and shows where the lineage is broken" {
    eselect --set 'who=upper(email)' users.csv | ewindow -k who -o people.csv
    elineage graph --around users.csv:email --direct | sed "s|$(pwd -P)/||" | arrows |
        same 'around users.csv:email' 'users.csv:email people.csv:who'
    rows 'create view a as select x from t;' 'create view b as select x from a qualify 1' | elineage scan --rejects bad -o events
    elineage graph events --around t:x | arrows | same 'a:x b:&#40;unknown&#41;?' 'around t:x' 't:x a:x'
}

@test "the graph has an arrow for each use, and names are only labels" {
    echo '{"a\"]; x[\"<b>":1,"k":2}' >in
    eselect --where 'k > 0' in | eselect -o out
    elineage graph >graph.dot
    grep -c -- '->' graph.dot | same 3
    grep -c dashed graph.dot | same 1
    grep -qF 'label="a&#34;&#93;&#59; x&#91;&#34;&#60;b&#62;"' graph.dot
    elineage graph --direct -o graph.mmd
    head -1 graph.mmd | same 'flowchart LR'
    grep -c -- '-->' graph.mmd | same 2
    grep -qF '["a#34;#93;#59; x#91;#34;#60;b#62;"]' graph.mmd
}

three_steps() {
    ejoin -k user -w users.csv clicks.csv --where 'id < 3' | ededup-upsert -k id --set contact=email --fields id,contact,country |
        ewindow --set "who='<' || upper(contact) || '>'" -k who,country -a n=distinct:contact,last=max:contact "$@"
}

@test "an email tagged at the source is masked in a renamed, derived column three steps on" {
    three_steps | elineage mask --tags tags.txt | same who,country,n,last '***,PL,1,***'
    three_steps -o out.csv
    elineage mask --tags tags.txt --method null out.csv -o masked.csv
    same who,country,n,last ,PL,1, <masked.csv
    elineage tags --tags tags.txt -q | jq -r '"\(.dataset | sub(".*/"; "")):\(.column):\(.tag):\(.distance)"' | sort |
        same out.csv:last:pii:3 out.csv:who:pii:3 users.csv:email:pii:0
}

@test "a hash is HMAC-SHA256 of the text, and needs a key" {
    echo '{"email":"what do ya want for nothing\u003f","n":null}' >users.csv
    echo Jefe >key # The second case of RFC 4231.
    elineage mask --tags tags.txt --method hash --key-file key users.csv |
        same '{"email":"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843","n":null}'
    fails 2 ETIDE_MASK_KEY -- elineage mask --tags tags.txt --method hash users.csv
}

@test "inside an object only what is tagged is masked, unless it has become text" {
    echo '{"id":1,"who":{"mail":"a@b","age":3},"kin":[{"mail":"c@d"},{"age":4}]}' >in
    echo 'in:who.mail pii' >tags
    echo 'in:kin.mail secret, family # Both.' >>tags
    eselect --set person=who --fields id,person,kin in | elineage mask --tags tags |
        same '{"id":1,"person":{"mail":"***","age":3},"kin":[{"mail":"***"},{"age":4}]}'
    eselect --to csv in | elineage mask --tags tags --tag family --fields id,kin | same id,kin '1,***'
    eselect --set "text=who || ''" --fields text in | elineage mask --tags tags | same '{"text":"***"}'
}

@test "rejects and reports carry the tags of what they quote" {
    fails 0 -- ewindow -a sum:email --rejects bad users.csv <(rows email 1)
    elineage mask --tags tags.txt bad | jq -r '.raw, .reason' | sort -u | same '***'
    sed s/user1@/other@/ users.csv >new.csv
    fails 3 -- ediff -k user --check users.csv new.csv -o report
    elineage mask --tags tags.txt report >masked
    run ! grep user1@ masked
}

@test "mask refuses to guess, and writes nothing" {
    eselect users.csv --to ndjson | jq -c '{who: .email}' | eselect |
        fails 1 '"who"' 'broken at the pipe into eselect' -- elineage mask --tags tags.txt
    same <"$BATS_TEST_TMPDIR/stdout"
    cut -d, -f2 users.csv >copy.csv
    fails 1 'copy.csv, which has no lineage and no tag' -- elineage mask --tags tags.txt copy.csv
    fails 0 'nothing was masked' -- elineage mask --tags tags.txt --trust copy.csv copy.csv
    cut -d, -f2 users.csv | elineage mask --tags tags.txt --dataset users.csv | sort -u | same '***' email
    eselect --fields user users.csv -o out.csv
    paste -d, out.csv copy.csv >both && cp both out.csv
    fails 1 'another program has changed it' -- elineage mask --tags tags.txt out.csv
    echo 'users.csv:emial pii' >typo
    fails 1 typo:1 '"email"' -- elineage mask --tags typo users.csv
    fails 2 '"pii"' -- elineage mask --tags tags.txt --tag pi users.csv
    fails 2 --tags -- elineage mask users.csv
}

@test "mask refuses fields that are not named as they were written, and rows of unknown origin" {
    masking=(elineage mask --tags tags.txt)
    eselect users.csv | eselect --header a,b,c --skip 1 | fails 1 --header -- "${masking[@]}"
    eselect users.csv | fails 1 'has no column "user,email,country"' -- "${masking[@]}" --delimiter ';'
    sed 1s/email/m/ users.csv | fails 1 'has no column "m"' -- "${masking[@]}" --dataset users.csv
    eselect --set who=email --fields user,who users.csv -o w.csv
    "${masking[@]}" --dataset users.csv w.csv | sed -n 2p | same 'u1,***'
    echo '{"country":"a@b"}' >mixed
    eselect users.csv --to ndjson >>mixed
    fails 1 'unknown origin' -- "${masking[@]}" mixed
    echo 'users.csv:email pii gdpr' >blanks
    fails 1 blanks:1 '"email pii"' -- elineage mask --tags blanks users.csv
    ejoin -k user -w users.csv clicks.csv | fails 0 'no tag is on' clicks.csv -- "${masking[@]}"
}

@test "a tag finds its column in a change log, raw or applied, and its file through a link" {
    echo '{"op":"u","before":{"id":1,"mail":"x@y"},"after":{"id":1,"mail":"a@b"},"source":{"lsn":1}}' >log-1
    ln -s log-1 log
    printf 'log:mail pii\t# Debezium\nwal2json.ndjson:city pii\n' >tags
    elineage mask --tags tags log | jq -c '[.before.mail, .after.mail, .after.id]' | same '["***","***",1]'
    ecdc-apply -k id log | elineage mask --tags tags | same '{"id":1,"mail":"***"}'
    grep -q Lyon wal2json.ndjson
    (elineage mask --tags tags wal2json.ndjson && ecdc-apply --table customers wal2json.ndjson | elineage mask --tags tags) >masked
    run ! grep Lyon masked
}

@test "SQL's lineage masks an export of a view" {
    elineage scan models.sql >/dev/null
    elineage tags --tags tags.txt -q | jq -r 'select(.distance > 1) | "\(.dataset) \(.column)"' | tail -1 >found
    read -r dataset column <found
    jq -nc --arg column "$column" '{($column): "a@b"}' | elineage mask --tags tags.txt --dataset "$dataset" | jq -r '.[]' | same '***'
}

@test "mask refuses a tag that just misses its dataset, and passes over another pipeline's" {
    for name in user.csv '"users.csv"' '- users.csv' 'users.csv '; do
        rows 'users.csv:email pii' "$name:country pii" >near
        fails 1 near:2 users.csv -- elineage mask --tags near users.csv
    done
    printf 'shops.csv:country pii\rusers.csv:user pii\rusers.csv:email pii\r' >far
    elineage mask --tags far users.csv | sed -n 2p | same '***,***,FR'
}

@test "mask refuses where SQL's lineage may have lost a write" {
    rows 'create table m (id int, x text); create table crm.customers (id int, email text);' >tables.sql
    rows 'update public.m set x = email from crm.customers' | elineage scan tables.sql - -o events
    rows id,x 1,a@b >m.csv
    masking=(elineage mask --tags tags.txt --dataset m m.csv --events)
    fails 1 '"x"' 'm and public.m may be one' -- "${masking[@]}" events
    rows 'update m set x = email from crm.customers' | elineage scan tables.sql - -o events
    "${masking[@]}" events | same id,x '1,***'
    head -c -40 events >torn
    fails 1 'torn:3' 'cut short' -- "${masking[@]}" torn
}

@test "a folder's name stands for its partitions, less those that have been removed" {
    rows id,day,email 1,1,a@b 2,2,c@d >old.csv
    rows id,day,mail 3,3,e@f >new.csv
    eselect --set 'who=upper(email)' --fields day,who --partition-by day -o out/part.csv old.csv
    eselect out -o all.csv
    eselect --set 'who=mail' --fields day,who --partition-by day -o out/part.csv new.csv
    names() { jq -r '.dataset + ":" + .column' | sed "s|$(pwd -P)/||" | sort; }
    elineage upstream out:who | names | same new.csv:mail old.csv:email
    elineage downstream out/:who | names | same all.csv:who
    elineage graph --around out:who | grep -c gold | same 3
    echo 'out:who pii' >tags
    ETIDE_LINEAGE='' elineage mask --events lineage --tags tags -q all.csv | same who,day '***,1' '***,2'
    echo 'new.csv:mail pii' >tags
    rows who x | ETIDE_LINEAGE='' elineage mask --events lineage --tags tags -q --dataset out | same who '***'

    eselect --set 'who=mail' --fields day,who --partition-by day --replace-where true -o out/part.csv new.csv
    elineage upstream out:who | names | same new.csv:mail
    elineage downstream old.csv:email | names | same all.csv:who
    elineage upstream all.csv:who | names | same old.csv:email out/day={1,2}/part.csv:who
    elineage tags --tags <(echo old.csv:email pii) | names | same all.csv:who old.csv:email

    mkdir other && eselect --partition-by day -o other/out/part.csv new.csv
    elineage upstream out:day | names | same new.csv:day
    mkdir elsewhere && cd elsewhere
    fails 1 'may be' other/out -- elineage upstream out:day ../lineage
}

@test "graph does not write its text under the name of an image" {
    eselect clicks.csv -o copy.csv
    fails 2 'dot -Tsvg' -- elineage graph -o lineage.svg
    [[ ! -e lineage.svg ]]
}
