#!/usr/bin/env bats
# Ordinary records are scanned, parsed and filtered many at a time. A block's first never is, so
# blocks of one record are the oracle.

load helpers

# Mostly usual values, and now and then one that needs the general way, or is bad.
make_inputs() {
    awk -v seed="${ETIDE_TEST_SEED:-1}" '
    function pick(list,  items) { return items[1 + int(rand() * split(list, items, "|"))] }
    function number() {
        if (rand() < 0.9) return pick("0|1|2|7|50|-3|0.5|19.90|-0.25|50.00|99999999|1234567890123")
        return pick("|x|007|1e2|12345.6789|9999999999999999|-|1.2.3")
    }
    function time() {
        if (rand() < 0.9) return sprintf("2026-01-01T%02d:30:00%s", rand() * 24, pick("Z|.250Z|.5Z|"))
        return pick("|2026-01-02T00:00:00Z|2026-01-01T24:61:00Z|2026-01-01T12:30:00.2x0Z|1767270600|2026-01-01T13:30:00+01:00")
    }
    function json(text) { return text == "" ? "null" : text ~ /^-?(0|[1-9][0-9]*)(\.[0-9]+)?$/ ? text : "\"" text "\"" }
    BEGIN {
        srand(seed)
        print "t,k,a,b" >"in.csv"
        for (i = 0; i < 400; i++) {
            t = time(); a = number(); b = number()
            k = rand() < 0.9 ? pick("cart|car|home|café") : pick("|7|1.0")
            print t "," (rand() < 0.1 ? "\"" k "\"" : k) "," a "," b (rand() < 0.01 ? ",more" : "") >"in.csv"
            if (k == "cart" && rand() < 0.2) k = "c\\u0061rt"
            print "{\"t\":" json(t) ",\"k\":" json(k) ",\"a\":" json(a) ",\"b\":" json(b) "}" >"in.ndjson"
        }
    }'
}

outcome() {
    "$@" -j 1 --rejects bad 2>said || echo "status $?"
    sort said
    cat bad 2>&1 || true
    rm -f bad
}

one_by_one_too() {
    local file
    for file in in.csv in.ndjson; do
        ETIDE_BLOCK_SIZE=1 outcome "$@" "$file" >expected
        (($(wc -l <expected) > 8))
        outcome "$@" "$file" | diff expected -
    done
}

@test "conditions keep the same records many at a time" {
    make_inputs
    local condition
    for condition in 'a * b - 1 >= 50' '7 < a or b = 0.50' 'not (a in (1, 19.9, -3) and b <> 2)' \
        "k = 'cart' and a > 0" "k not in ('home', 'café', '7')" "k like 'ca%' or a is null" \
        "t >= '2026-01-01 12:30' and length(k) > 3" "t = '2026-01-01T12:30:00Z' or a + b < a"; do
        one_by_one_too eselect --where "$condition"
    done
}

@test "--set and parsing give the same values many at a time" {
    make_inputs
    one_by_one_too eselect --set 'v=a*b*0.8+1' --set 'a=v-a' --where 'a > 1 or v is null'
    one_by_one_too ewindow -t t -k k --tumble 6h -a count,sum:a,max:b
    one_by_one_too ewindow -t t -k k,b --tumble 12h --set 'v=a*a' --where 'v < 100' -a 's=sum(v+b)'
    one_by_one_too ewatermark -t t --where 'a > 1'
}

@test "the arguments and filters of aggregates are the same many at a time" {
    make_inputs
    one_by_one_too ewindow -k k,b -a 'n=count(*) filter (where a > 5), s=sum(a * b), all=bool_and(a > 0 or b = 1)'
    one_by_one_too ewindow -k b --where 'a <> 2' -a "m=max(case when a < 1 then b when k = 'car' then 1.50 end)"
    one_by_one_too ewindow -k b -a "c=count(k) filter (where not false), top=arg_max(k, a - 1)"
}
