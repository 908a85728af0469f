#!/usr/bin/env bats
# A consumer of payments is killed at each step, and started again. See etide-delivery(7).
# shellcheck disable=SC2317 # Each way is called by its name.

load helpers

PAYMENTS=6 BATCH=2

# step NAME COMMAND...: while $victim names this step, it is killed at call $at of the second batch.
step() {
    if [[ $1 == "${victim-}" && $position == "$BATCH" ]]; then (with_fault kill "$at" "${@:2}"); else "${@:2}"; fi
}

saved_position() {
    [[ ! -e position ]] || cut -d: -f2 position | tr -d '}'
}

save_position() {
    step position ewindow -a max:offset -o position records
}

offset_first() {
    save_position && step rows etable append payments records
}

rows_first() {
    step rows etable append payments records && save_position
}

upsert_by_id() {
    step rows etable merge payments -k id records && save_position
}

# Its broker's position is only a hint here, which may lag.
transactional() {
    step rows etable append payments -q --app billing --offset-field offset --source none records && save_position
}

consume() {
    local position
    while position=$(saved_position) && ((${position:=0} < PAYMENTS)); do
        sed -n "$((position + 1)),$((position + BATCH))p" topic >records
        "$1" || return
    done
}

# The distinct results, as "rows,distinct ids,total", over every place at which it can be killed.
outcomes_of() {
    local name at
    seq $PAYMENTS | sed 's/.*/{"offset":&,"id":"pay-&","amount":10}/' >topic
    for name in rows position; do
        for ((at = 1; ; at++)); do
            rm -rf payments position hit
            victim=$name consume "$1" &>/dev/null || true
            [[ -e hit ]] || break
            consume "$1"
            etable read payments | ewindow -a count,distinct:id,sum:amount --to csv | tail -1
        done
        ((at > 4))
    done | sort -u
}

@test "saving the offset first loses payments" {
    outcomes_of offset_first | same 4,4,40 6,6,60
}

@test "writing the rows first doubles payments" {
    outcomes_of rows_first | same 6,6,60 8,6,80
}

@test "an upsert by id is exact" {
    outcomes_of upsert_by_id | same 6,6,60
}

@test "offsets that commit with the rows are exact" {
    outcomes_of transactional | same 6,6,60
}

messages() {
    printf '%s\n' "$@" | sed -E 's/(.*):(.*)/{"partition":\1,"offset":\2,"id":"\1-\2"}/'
}

ONCE=(--app tail --offset-field offset --source partition)

ids() {
    etable read t --fields id --to csv | tail -n +2 | paste -sd' '
}

@test "a replay is skipped for each source, and said so; a repeat within a run is too, but not a straggler" {
    messages 0:1 10:5 0:3 0:2 0:3 9:1 | fails 0 'skipped 1 of 6' -- etable append t "${ONCE[@]}"
    messages 0:3 0:4 10:4 10:6 2:0 | fails 0 'skipped 2 of 5' -- etable append t "${ONCE[@]}" --stats stats
    ids | same '0-1 10-5 0-3 0-2 9-1 0-4 10-6 2-0'
    jq -c '[.. | objects | .skipped // empty]' stats | same '[2]'
    etable offsets t --to csv | same app,source,offset tail,0,4 tail,2,0 tail,9,1 tail,10,6
    messages 0:1 | etable append t --app other --offset-field offset --source none
    etable offsets t --app other --to csv | same app,source,offset other,,1
}

@test "a numbered batch commits once, even if it is empty or replaces" {
    etable append t --app nightly --txn 7 monday.csv
    fails 0 'batch 7 was skipped' -- etable replace t --app nightly --txn 7 tuesday.csv
    fails 0 'batch 6 was skipped' -- etable merge t -k id --app nightly --txn 6 tuesday.csv
    etable append t --app nightly --txn 8 </dev/null
    etable read t --to csv | cmp - monday.csv
    etable offsets t --fields offset | same '{"offset":8}'
}

@test "a rerun writes the same rejects" {
    (messages 0:1 && echo '{"partition":0,"offset":2,"id":["x"]}' && messages 0:3) >topic
    for attempt in 1 2; do etable append t "${ONCE[@]}" --rejects bad$attempt topic; done
    jq .line bad1 | same 2
    cmp bad1 bad2
    etable append t "${ONCE[@]}" topic
    ids | same '0-1 0-3'
}

has_ids() {
    [[ $(ids) == "$1" ]]
}

@test "live input commits as it goes, and a replay after a kill doubles nothing" {
    start_live etable append t "${ONCE[@]}" --commit-every 20ms --rejects bad
    (messages 0:1 && echo '{"cut' && messages 0:2) >&7
    eventually has_ids '0-1 0-2'
    jq .line bad | same 2
    messages 0:2 0:3 >&7
    eventually has_ids '0-1 0-2 0-3'
    grep -q 'skipped 1 of' err
    messages 0:4 >&7
    kill -9 "${live_pid:?}"
    end_live || true
    messages 0:1 0:2 0:3 0:4 0:5 | etable append t "${ONCE[@]}"
    ids | same '0-1 0-2 0-3 0-4 0-5'
}

@test "the options of exactly once go together" {
    for options in '--app a' '--txn 1' '--app a --txn x' '--app a --offset-field id' '--app a --txn 1 --source none' \
        '--app a/b --txn 1' '--app a --txn 1 --commit-every 1s' '--app a --txn 1 --offset-field id --source none'; do
        # shellcheck disable=SC2086
        fails 2 -- etable append t $options monday.csv
    done
    fails 1 'monday.csv:2: item' 'whole number' -- etable append t --app a --offset-field item --source none monday.csv
    [[ ! -e t ]]
}

@test "sources are told apart whatever they hold, and an app must keep counting the same way" {
    rows '{"a":"x/y","b":"z","id":1}' '{"a":"x","b":"y/z","id":1}' | etable append t --app n --offset-field id --source a,b
    ids | same '1 1'
    fails 1 'within 2 fields, not 1' -- etable append t --app n --offset-field id --source a </dev/null
    fails 1 'within 2 fields, not 0' -- etable append t --app n --txn 1 </dev/null
}
