#!/usr/bin/env bats
# eover. over_model.py holds every frame and call against a brute-force scan.

load helpers

over() {
    eover -t t --time-format s "$@"
}

@test "any frame and call equals a brute-force scan, for input in any order" {
    python3 -B "$ROOT/tests/over_model.py" batch 80
}

@test "so it does with --delay, and batches over --state equal one run" {
    python3 -B "$ROOT/tests/over_model.py" stream 50
}

@test "records keep their order, and those of one time share a frame" {
    events 3:a:1 1:a:2 3:a:4 2:b:8 | over -k k -a s=sum:v | same t,k,v,s 3,a,1,7 1,a,2,2 3,a,4,7 2,b,8,8
}

@test "a name that the record has is replaced, as in a forward fill" {
    events 1:a:5 2:b: 3:a: | eover -k k -a v=last:v | same t,k,v 1,a,5 2,b, 3,a,5
}

@test "with several ranges, only the names of aggregates get a suffix" {
    events 1:a:1 3:a:2 | over --range 1s,1m -a 'n=count, gap=t - lag(t), share=v / sum(v)' --to csv |
        same t,k,v,n_1s,gap,share_1s,n_1m,share_1m 1,a,1,1,,1,1,1 3,a,2,1,2,1,2,0.6666666666666666
}

@test "--fields gives what picking from the whole output does" {
    rows '{"ts": "2026-01-01", "id" : "a\"b", "user": [1, 2]}' '{"ts":"2026-01-02","user":null}' '{"id":1.0,"ts":"2026-01-03","user":""}' >odd.ndjson
    rows 'ts;ID;user' '2026-01-01;"a;b";1,5' '2026-01-02;;' >odd.csv
    for file in odd.ndjson odd.csv clicks.csv; do
        for fields in id,count count,user,id user id,id,count ts,user,count; do
            for format in ndjson csv; do
                eover -q -t ts $file --fields $fields --to $format >picked
                eover -q -t ts $file | eselect -q --fields $fields --to $format | cmp - picked
            done
        done
    done
    fails 0 'the nearest name is "user"' -- eover -t ts --fields usr,count clicks.ndjson
}

@test "a formula may name an earlier result, unless the record has that field" {
    events 1:a:1 2:a:3 >in
    over --range 0s,1m -a 's=sum:v, tens=s * 10' --fields tens_0s,tens_1m in 2>err | same tens_0s,tens_1m 10,10 30,40
    same <err
    eover -a 'v=sum:v, tens=v * 10' --fields v,tens in 2>err | same v,tens 1,10 4,30
    grep -F '"v" is a field and also an earlier result' err
}

@test "it warns of what may leak: an availability that it does not heed, and the start of a window" {
    rows t,window_start,available_at 1,1,9 >in
    fails 0 'available_at counts only with -w' -- over in
    fails 0 'use --right-time window_end' -- over -w in --right-time window_start in
    fails 0 'use --right-time window_end' -- easof-join -t t --time-format s -w in --right-time window_start in
    over --available-at none in 2>&1 >/dev/null | same
    over --available-at none -w in --right-time window_start in 2>&1 >/dev/null | same
}

@test "a sum has the decimals of the terms that are still in its frame" {
    events 1:a:0.125 2:a:1 3:a:2 | over --rows 2 -a s=sum:v --fields s | same s 0.125 1.125 3
}

@test "a sum loses many decimals as it does few" {
    printf '%s\n' v 0.00000001 0.000001 0.5 2 3 | eover -q --rows 2 -a s=sum:v --fields s |
        same s 0.00000001 0.00000101 0.500001 2.5 5
}

@test "approximate aggregates work with and without a bound" {
    events 1:a:1 2:a:1 3:a:9 >in
    over -a 'd=approx_count_distinct(v)' --fields d in | same d 1 1 2
    over --rows 2 -a 'd=approx_count_distinct(v), m=approx_quantile(v, 0.5)' --fields d,m in | same d,m 1,1 1,1 2,5
}

@test "a right record counts only once it is available, and never if that is not known" {
    rows t,k,v,available_at 1,a,1,5 2,a,2,2 3,a,4, 3,,8,3 >right.csv
    events 2 4 5 >left.csv
    over -k k -w right.csv -a s=sum:v --fields s --stats stats left.csv 2>err | same s 2 2 3
    grep -F 'available_at has no value' err
    jq -e '.right_null == 2' stats
    over -k k -w right.csv --available-at none -a s=sum:v --fields s left.csv | same s 3 7 7
    over -k k -w right.csv --available-at none --refresh 4s -a s=sum:v --fields s left.csv | same s '""' 7 7
}

@test "the right side's time is its valid_from, as in easof-join, and it must have one" {
    rows t,valid_from,v 1,1,old 1,50,future >right.csv
    events 20 >left.csv
    for mode in --ignore-op --delay=0s; do
        over -w right.csv -a v=last:v --fields v $mode left.csv | same v old
        over -w right.csv -a v=last:v --fields v --right-time t $mode left.csv | same v future
        fails 1 'neither valid_from nor t' -- over -w monday.csv $mode left.csv
    done
}

@test "a bad record that an earlier batch held does not fail a good one" {
    job=(over --delay 5s -a 'r=v * 2' --state state --rejects bad --stats stats --fields r)
    events 1:a:x 3:a:1 | "${job[@]}" --batch 1
    events 20:a:1 | "${job[@]}" --batch 2 | same r 2
    jq -e '.used == 1 and .rejected == 1' stats
    "${job[@]}" --batch 2 --flush /dev/null | jq -Rr . | grep -c 2 | same 1
}

@test "it warns if no frame had a record" {
    events 1:A >right.csv
    events 2:a | over -k k -w right.csv 2>err | same t,k,v,count 2,a,,0
    grep -F 'every frame was empty; check how the keys are spelled' err
}

@test "ewma and increase refuse an availability that may reorder their records" {
    rows t,v,available_at 1,1,5 >right.csv
    events 2 >left.csv
    fails 2 'ewma needs the records in order' -- over -w right.csv -a 'e=ewma(v, 0.5)' left.csv
    fails 2 'increase needs the records in order' -- over -w right.csv -a increase:v left.csv
}

@test "a formula that fails makes a bad record, with its line, in every mode" {
    events 1:a:1 2:a:x 3:a:2 >in
    for mode in '' '-t t' '-t t --delay 1s'; do
        # shellcheck disable=SC2206
        job=(eover $mode --time-format s -q -a 'y=v * count(*)')
        fails 1 in:3: 'y: v: "x"' -- "${job[@]}" in
        "${job[@]}" --rejects bad --fields y in | same y 1 6
        [[ $(wc -l <bad) == 1 ]]
    done
}

@test "late records fail the run, or are saved and not counted" {
    events 10:a:1 12:a:1 9:a:1 11:a:1 >in
    fails 3 'late' -- over --delay 1s in
    over --delay 1s --late late.csv --fields t,count in | same t,count 10,1 11,2 12,3
    cut -d, -f1 late.csv | same t 9
}

@test "it writes a record as soon as the watermark has passed it" {
    start_live eover -t t --time-format s --delay 0s
    events 1 1 2 >&7
    eventually grep -q 2 out
    same t,k,v,count 1,a,,2 1,a,,2 <out
    end_live
    [[ $(wc -l <out) == 4 ]]
}

@test "sorting by time replaces a watermark that it would make false" {
    events 5 9 3 6 | mark --delay 0s | over --delay 9s --fields t,_watermark |
        same t,_watermark 3,1970-01-01T00:00:03.000Z 5,1970-01-01T00:00:05.000Z 6,1970-01-01T00:00:06.000Z \
            9,1970-01-01T00:00:09.000Z
}

@test "after --flush, a right record that was not yet available cannot leak" {
    rows t,v,available_at 1,1,50 >right.csv
    events 2 | over --delay 0s -w right.csv --state state --batch 1 --flush --fields count | same count 0
    events 3 >left.csv
    fails 3 late -- over --delay 0s -w /dev/null --state state --batch 2 --flush left.csv
}

@test "a key is forgotten once its range has passed" {
    (echo t,k && seq 5000 | sed 's/.*/&,key&/') | over -k k --range 5s --delay 0s --state state --batch 1 >/dev/null
    (($(wc -c <state/batch-1.state) < 1000))
}

@test "state refuses other frames or calls" {
    job=(over -k k --delay 0s --state state)
    events 1 | "${job[@]}" --range 1s --batch 1
    for change in '--range 2s' '--rows 2' '--range 1s --strict' '--range 1s -a sum:v'; do
        # shellcheck disable=SC2086
        fails 1 'the state was made with' -- "${job[@]}" $change --batch 2 /dev/null
    done
}

@test "stored states go on as one run does" {
    cp -r "$ROOT"/tests/stored/state-v2/eover/* .
    (head -1 clicks.csv && tail -60 clicks.csv) >second.csv
    job=(eover -t ts -k user --range 30s --delay 40s --max-late 9
        -a 'max:amount, grown=increase(id), gap=ts - lag(ts), e=ewma(amount, 0.5)')
    "${job[@]}" --state own --batch 2 --flush second.csv | tail -n +2 >rest
    (($(wc -l <rest) > 60))
    "${job[@]}" clicks.csv | tail -n "$(wc -l <rest)" | cmp - rest

    job=(eover -t ts -k user --delay 40s --max-late 9 --available-at received -a 'sum:amount, last:page')
    "${job[@]}" --state right --batch 2 --flush -w second.csv second.csv | tail -n +2 >rest
    (($(wc -l <rest) > 60))
    "${job[@]}" -w clicks.csv clicks.csv | tail -n "$(wc -l <rest)" | cmp - rest
}

@test "each mode spills, and gives the same bytes" {
    (echo t,k,v && seq 30000 | awk '{print int($1 / 9) - $1 % 7 "," ($1 % 3 ? $1 % 9000 : 0) "," $1}') >in
    for mode in '' '-t t --range 2s' '-t t --rows 3 --delay 1h'; do
        # shellcheck disable=SC2206
        job=(eover -q $mode --time-format s -k k -a 'sum:v, max:v, p=lag(v)' in)
        "${job[@]}" >expected
        "${job[@]}" --memory 300K | cmp expected -
        TMPDIR=nowhere fails 1 TMPDIR -- "${job[@]}" --memory 300K
    done
}

@test "a frame that outgrows --memory is an error that names the fix" {
    (echo t && seq 100000) >in
    fails 1 --memory 'shorten --range' -- over --range 9d -a median:t --memory 1M in
}

@test "changes are refused on either side, unless --ignore-op" {
    rows t,_op 1,u >changes.csv
    events 1 >in
    fails 1 --ignore-op -- over changes.csv
    fails 1 --ignore-op -- over -w changes.csv in
    over -w changes.csv --ignore-op --fields count in | same count 1
}

@test "options that cannot go together are refused" {
    events 1 >in
    fails 2 '--range needs the event time' -- eover --range 1s in
    fails 2 '-w needs the event time' -- eover -w in in
    fails 2 'just one of' -- over --range 1s --rows 2 in
    fails 2 'no fixed length' -- over --range 1mo in
    fails 2 'whole number' -- over --rows 0 in
    fails 2 '--state needs' -- over --state state --batch 1 in
    fails 2 '--available-at is about' -- over --available-at t in
    fails 2 'lead(v): ' 'cannot stream' -- over --delay 1s -a 'x=lead(v)' in
    fails 2 'lead(v): ' 'not known yet' -- over -w in -a 'x=lead(v)' in
    fails 2 'whole number from 1' -- over -a 'x=lag(v, 0)' in
    fails 2 ALPHA -- over -a 'x=ewma(v, 2)' in
    fails 2 'only an aggregate' -- over -a 'x=lag(v) filter (where v > 1)' in
    fails 2 'two results would be called "count_1s"' -- over --range 1s,1s in
}

@test "lineage has each result from its own side's fields" {
    ETIDE_LINEAGE=events eover -t ts -k shop -w ratings.csv -a 'r=max(rating) * amount' \
        -o out.csv clicks.csv
    jq -r '.outputs[0].facets.columnLineage.fields.r.inputFields[] | (.name | split("/")[-1]) + " " + .field' events |
        sort | same 'clicks.csv amount' 'clicks.csv shop' 'clicks.csv ts' 'ratings.csv available_at' \
        'ratings.csv rating' 'ratings.csv shop' 'ratings.csv valid_from'
}
