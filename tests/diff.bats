#!/usr/bin/env bats
# ediff.

load helpers

@test "the changes turn OLD into NEW" {
    ediff -k id monday.csv tuesday.csv | same id,item,stock,_op 3,washer,30,u 4,rivet,200,c 2,nut,80,d
    ediff -k id monday.csv tuesday.csv | ecdc-apply -k id --base monday.csv | diff tuesday.csv -
    ediff -k id monday.csv monday.csv | ecdc-apply -k id --base monday.csv | diff monday.csv -
    ediff -k id monday.csv --exec 'cat tuesday.csv' --ignore stock --where 'id > 2' | same id,item,stock,_op 4,rivet,200,c
}

@test "any two snapshots round-trip, through a change of columns" {
    awk 'NR % 3' clicks.ndjson >old
    awk 'NR % 4' clicks.ndjson | sed '0~5s/"amount"/"new":[1],"amount"/; 0~7s/"page":"[^"]*",//' >new
    ediff -k id old new | ecdc-apply -k id --base old | sort | diff <(sort new) -
}

@test "what --null names is no difference from null, in JSON too" {
    rows id,n 1,NA 2, 3,5 >old.csv
    rows '{"id":1,"n":"NA"}' '{"id":2,"n":-999}' '{"id":3,"n":"NA"}' >new.ndjson
    ediff -k id --null NA --null -999 --fields id,_op old.csv new.ndjson | same id,_op 3,u
    ediff -k id --null NA --null -999 --where 'id < 3' --check old.csv new.ndjson
}

@test "formats and the order of columns are no difference" {
    ediff -k id --to ndjson clicks.csv clicks.ndjson | same
    awk -F, -v OFS=, '{print $3, $1, $2}' monday.csv >turned.csv
    ediff -k id monday.csv turned.csv | same id,item,stock,_op
}

@test "a repeated key is a bad record, and an empty NEW deletes nothing unless allowed" {
    (cat monday.csv && echo 1,again,1) >twice.csv
    fails 1 twice.csv:5 'same key' -- ediff -k id monday.csv twice.csv
    fails 1 --allow-empty -- ediff -k id monday.csv /dev/null
    ediff -k id --allow-empty monday.csv /dev/null | grep -c ',d$' | same 3
    fails 2 'OLD and NEW' -- ediff -k id monday.csv
}

@test "--check reports rows and totals, publishes the report, and exits 3" {
    fails 3 '1 missing, 1 extra, 0 duplicated and 1 differing' -- ediff -k id --check -o report.csv monday.csv tuesday.csv
    same check,key,field,old,new,note 'missing,2,,,,only in OLD' 'differing,3,stock,45,30,' 'extra,4,,,,only in NEW' \
        'total,,,3,3,rows agree' 'total,,stock,245,350,sums differ' <report.csv
}

@test "--check compares numbers and times by value, within the tolerance" {
    printf '%s\n' id,v,t 1,1.50,2026-01-01T01:00:00+01:00 2,2,2026-01-01 >old
    printf '%s\n' id,v,t '1,1.5,2026-01-01 00:00:00' 2,2.01,2026-01-01 >new
    ediff -k id --check --tolerance 0.01 old new >/dev/null
    fails 3 '1 differing' -- ediff -k id --check --tolerance 0.009 old new
}

@test "--check names the likely cause" {
    (cat clicks.csv && tail -3 clicks.csv) >versions.csv
    fails 3 'unmerged versions: NEW has 123 records for 120 keys' -- ediff -k id --check clicks.csv versions.csv
    head -100 clicks.csv >stale.csv
    fails 3 'a stale side: all that OLD lacks is newer' -- ediff -k id --check stale.csv clicks.csv
    grep -v ,web, clicks.csv >shops.csv
    fails 3 'an extra partition: only OLD has rows whose "shop" is "web"' -- ediff -k id --check clicks.csv shops.csv
}

@test "a bad record in NEW is not taken for a delete" {
    sed '3s/$/,extra/' monday.csv >broken.csv
    ediff -k id --rejects bad monday.csv broken.csv 2>err | same id,item,stock,_op
    grep -q 'no deletes' err
    sed 1s/stock/STOCK/ monday.csv | ediff -k id --check monday.csv - >/dev/null
}

@test "a field to ignore that neither side has is pointed out" {
    fails 0 '--ignore' '"stok"' '"stock"' -- ediff -k id --ignore stok monday.csv tuesday.csv
    ediff -k id --ignore Stock monday.csv tuesday.csv 2>&1 >changes | same
    ediff -k id --set twice=stock*2 --ignore twice monday.csv tuesday.csv 2>&1 >changes | same
    rows id,v,v 1,2,3 >repeated.csv
    ediff -q -k id --ignore v repeated.csv repeated.csv | same id,v,v,_op
    rows '{"id":1,"p":{"a":1}}' '{"id":2,"late":1}' >nested
    ediff -k id --ignore late nested nested 2>&1 | same
    fails 0 'top-level field "p.a"' -- ediff -k id --ignore p.a nested nested
}

@test "--filename says where each change is from, and is no difference" {
    ediff -k id --filename file monday.csv tuesday.csv | same id,item,stock,file,_op \
        3,washer,30,tuesday.csv,u 4,rivet,200,tuesday.csv,c 2,nut,80,monday.csv,d
    ediff -k id --filename file --check clicks.csv clicks.ndjson >/dev/null
    grep -v ,web, clicks.csv >shops.csv
    fails 3 'only OLD has rows whose "shop" is "web"' -- ediff -k id --filename file --check clicks.csv shops.csv
    grep -v '^[1-4]0,' clicks.csv >gaps.csv
    fails 3 '4 missing' -- ediff -k id --filename file --check -o report.csv clicks.csv gaps.csv
    [[ $(<report.csv) != *clicks.csv* ]]
}
