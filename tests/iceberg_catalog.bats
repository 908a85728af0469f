#!/usr/bin/env bats
# Tables in a REST catalog, which here is mock_catalog.py.

load helpers

start_catalog() {
    python3 -B "$ROOT/tests/mock_catalog.py" >port 3>&- &
    # shellcheck disable=SC2034 # The teardown ends it.
    live_pid=$!
    eventually test -s port
    URL=http://127.0.0.1:$(<port)
    export ETIDE_CATALOG_TOKEN=fixed-token
}

# table VERB ARGUMENT...
table() {
    etable "$1" shop.north.stock --catalog "$URL" "${@:2}"
}

ids() {
    table read --fields id --to csv | sed 1d | sort -n | paste -sd' '
}

@test "every verb goes through the catalog, and nothing commits around it" {
    start_catalog
    fails 1 'shop.north.stock' 'has no such table' -- table read
    ETIDE_LINEAGE=events table append --warehouse 'my house' --schema auto --app a --txn 1 monday.csv
    grep -qx 'GET /v1/config?warehouse=my%20house' requests
    grep -qx 'POST /v1/main/house/namespaces/shop%1Fnorth/tables/stock' requests
    grep -qF warehouse/shop/north/stock events
    run ! grep -q fixed-token events
    table merge -k id --mode merge-on-read tuesday.csv
    table delete --where 'id = 1'
    table alter --rename name=item
    table compact
    table expire --older-than 0s -o /dev/null
    table append --app a --txn 1 --set name=item --fields id,name,stock monday.csv
    table read --to csv | sort | same 2,nut,80 3,washer,30 4,rivet,200 id,name,stock
    table log --fields operation --to csv | same operation replace
    table offsets --to csv | same app,source,offset a,,1
    fails 1 'may belong to a catalog' --catalog -- etable delete warehouse/shop/north/stock --where true
    fails 2 NAMESPACE.TABLE -- etable read stock --catalog "$URL"
    fails 2 '--format delta' -- table append --format delta monday.csv
    fails 2 '--warehouse' -- etable read stock --warehouse w
}

@test "a commit lands once, whatever becomes of its reply" {
    start_catalog
    id=0
    for fault in lost 409 '502 lost' landed-500 late '429 overwritten'; do
        echo "$fault" >faults
        id=$((id + 1))
        table append <<<"{\"id\":$id}"
    done
    ids | same '1 2 3 4 5 6'
    files=$(find warehouse -type f | wc -l)
    echo 400 >faults
    fails 1 'HTTP 400: as told' -- table append <<<'{"id":7}'
    (($(find warehouse -type f | wc -l) == files))
    # The catalog lands this one after the run has given up, so its files must have stayed.
    echo late >faults
    ETIDE_CATALOG_ATTEMPTS=1 fails 1 'may have been committed' -- table append --app a --txn 1 <<<'{"id":7}'
    table append --app a --txn 1 <<<'{"id":7}'
    ids | same '1 2 3 4 5 6 7'
}

@test "tokens are fetched again when they end, and no message shows a secret" {
    start_catalog
    ETIDE_CATALOG_TOKEN='' fails 1 'HTTP 401' ETIDE_CATALOG_TOKEN -- table read
    ETIDE_CATALOG_TOKEN=hunter2 run ! table read
    [[ $output == *'HTTP 401'* && $output != *hunter2* ]]
    run ! etable read a.b --catalog "http://me:hunter2@${URL#http://}"
    [[ $output == *password* && $output != *hunter2* ]]
    export ETIDE_CATALOG_TOKEN='' ETIDE_CATALOG_CLIENT_ID=me ETIDE_CATALOG_CLIENT_SECRET=hunter2
    run ! table read
    [[ $output == *invalid_client* && $output != *hunter2* ]]

    export ETIDE_CATALOG_CLIENT_SECRET='s3cr&t'
    : >requests
    echo 401 >faults
    table append monday.csv
    grep -c oauth requests | same 2
    touch brief
    : >requests
    ids | same '1 2 3'
    (($(grep -c oauth requests) == $(grep -c GET requests)))
}

@test "the keys that a catalog vends are used unless the run has its own" {
    start_catalog
    export AWS_ENDPOINT_URL=$URL
    fails 1 s3://bucket/t/data -- etable append remote.t --catalog "$URL" monday.csv
    grep -E 'Credential=narrow/[0-9]+/eu-north-1/' signer
    AWS_ACCESS_KEY_ID=own AWS_SECRET_ACCESS_KEY=made-up fails 1 403 -- etable append remote.t --catalog "$URL" monday.csv
    grep Credential=own/ signer
}

@test "ecdc-apply --into makes and keeps a table of the catalog" {
    start_catalog
    local job=(ecdc-apply -q --table customers --into shop.north.stock --catalog "$URL")
    head -2 wal2json.ndjson | "${job[@]}"
    sed -n 3,7p wal2json.ndjson | "${job[@]}"
    tail -n +8 wal2json.ndjson | "${job[@]}"
    table read --to csv | sort | same 1,Lyon,gold 3,Porto,basic id,city,tier
    head -2 wal2json.ndjson | fails 1 'no lasting place' -- "${job[@]/shop.north/unique}"
}
