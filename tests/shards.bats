#!/usr/bin/env bats
# A run that is split among shards does all that one thread does, in the same order.

load helpers

# 4,000 records of 300 users. Some are late, some are bad, and some delete their user.
setup_file() {
    seq 4000 | awk '{
        late = ($1 % 97 ? $1 % 5 : 90)
        op = ($1 % 61 ? "" : ",\"gone\":true")
        v = ($1 % 501 ? $1 * 7919 % 1000 : "\"high\"")
        extra = ($1 == 3000 ? ",\"tier\":1" : "")
        if ($1 % 701 == 0) print "{broken"
        printf "{\"t\":%d,\"user\":\"u%d\",\"v\":%s,\"n\":%d%s%s}\n", 1000 + $1 - late, $1 * $1 % 599, v, $1, op, extra
    }' >"$BATS_FILE_TMPDIR/events"
    seq 900 | awk '{print "{\"t\":" $1 * 5 ",\"user\":\"u" $1 % 650 "\",\"tier\":" $1 "}"}' >"$BATS_FILE_TMPDIR/tiers"
}

# run_in FOLDER COMMAND: leaves there its outputs, messages and status.
run_in() (
    mkdir "$1" && cd "$1" || return
    ln -s "$BATS_FILE_TMPDIR"/{events,tiers} .
    status=0
    bash -o pipefail -c "$2" >stdout 2>stderr || status=$?
    echo $status >status
)

# alike STATUS COMMAND: the command has its threads in $J.
alike() {
    rm -rf one two many
    J='-j 1' run_in one "$2"
    same "$1" <one/status
    [[ -s one/stdout ]]
    J='-j 2' ETIDE_SHARD_AFTER=1 ETIDE_BLOCK_SIZE=3000 run_in two "$2"
    diff -r -x st one two
    J='-j 16' ETIDE_SHARD_AFTER=150 ETIDE_BLOCK_SIZE=9000 run_in many "$2"
    diff -r -x st one many
}

# shellcheck disable=SC2016
SIDES='$J --rejects bad --stats stats'
TIMED='-t t --time-format s -k user'

@test "windows, with their late and bad records" {
    job="ewindow $SIDES $TIMED -a count,sum:n,max:v,collect:n events"
    alike 0 "$job --session 40s --delay 3s --lateness 9s --late late --to csv"
    alike 0 "$job --slide 1m --every 20s --delay 3s --max-jump 1m --late late --until 4500"
    alike 3 "$job --tumble 10s --delay 3s"
    alike 0 "$job --tumble 1h --partial"
    alike 0 "ewindow $SIDES -k user,n events -o out.parquet && eselect out.parquet"
}

@test "a watermark that comes with records which are filtered out" {
    alike 0 "ewatermark -q --rejects /dev/null -t t --time-format s --delay 3s events >marked &&
        ewindow $SIDES $TIMED --where 'n % 9 = 0' --tumble 10s --late late marked"
}

@test "a key that has no record after the split still has its window" {
    alike 0 "(echo '{\"t\":1,\"user\":\"first\"}' && head -n 3 events) | ewindow $SIDES $TIMED --tumble 1d"
    grep -c first many/stdout two/stdout | same 'many/stdout:1' 'two/stdout:1'
}

@test "more rows fall due at once than a transcript holds" {
    alike 0 "ewindow $SIDES $TIMED --slide 20m --every 1m events"
    (($(wc -c <one/stdout) > 2000000))
}

@test "a run fails at the same record, after the same rows" {
    alike 1 "grep -v broken events >in && ewindow \$J $TIMED --tumble 10s --delay 99s -a max:v in"
    alike 1 "ededup-upsert \$J -k user --order v --changes events"
    # Here the shards are given records that waited for witnesses, and are freed after their turn.
    alike 1 "ewindow $SIDES $TIMED --tumble 10s --delay 99s --max-jump 2s -a \"x=cast(max(n) || left('z', max(n) - 2000) as bigint)\" events"
    alike 1 "ewindow $SIDES $TIMED --tumble 10s --delay 99s -a \"x=cast(max(n) || left('z', max(n) - 2000) as bigint)\" events"
}

@test "upserts" {
    job="ededup-upsert $SIDES -k user --delete-when gone events"
    alike 0 "$job --order v"
    alike 0 "$job --order v --merge first --changes"
    alike 0 "$job --order t --merge aggregate -a sum:n,min:v --fields user,n,v --to csv"
    alike 0 "$job --merge first"
}

@test "histories, with versions that come again, that tie and that return" {
    job="ededup-upsert $SIDES $TIMED --delete-when gone --set 't=t - t % 3000' --set 'n=n % 2' --set 'v=n % 3'"
    alike 0 "$job --history events events"
    grep -c 'went back to a version' one/stderr | same 1
    alike 0 "$job --history --order n events events"
    alike 0 "$job --history --merge partial events"
    alike 0 "ededup-upsert $SIDES $TIMED --delete-when gone --scd2 --to csv events events"
}

@test "a history's shards give up what they have written when memory runs short" {
    seq 90000 | sed "s/.*/{\"k\":&,\"t\":1,\"text\":\"$(printf '%0200d' 0)\"}/" >large
    ETIDE_SHARD_AFTER=1 ededup-upsert -j 2 -k k -t t --time-format s --history --memory 40M large large | wc -l | same 90000
}

@test "an upsert's aggregates keep the order of arrival across a split and a state" {
    alike 0 "for batch in 1 2; do
        ededup-upsert $SIDES -k user --merge aggregate -a collect:n,a=first:t,z=last:t --state st --batch \$batch events || exit
    done"
}

@test "joins, where a new left field renames a right column" {
    alike 0 "easof-join $SIDES $TIMED -w tiers events"
    grep -c 'from here on' one/stderr | same 1
    alike 0 "ejoin $SIDES -k user --how full -w tiers events"
    alike 0 "ejoin $SIDES $TIMED --how anti --within 1m -w tiers events"
}

@test "a join's right side, with its bad records, a new column, a doubt and a repeated key" {
    alike 0 "ejoin $SIDES -k user --how right --to csv -w events tiers"
    head -n 1 one/stdout | grep -c ',gone,tier_right$' | same 1
    alike 0 "sed '3000,\$s/\"n\":[0-9]*/\"n\":null/; s/\"n\"/\"available_at\"/' events >in &&
        easof-join $SIDES $TIMED -w in tiers"
    grep -c 'in:3000: available_at has no value' one/stderr | same 1
    alike 0 "ejoin \$J -k user --unique -w tiers tiers || echo refused"
    grep -c 'tiers:651: the right side has the key "u1"' one/stderr | same 1
}

@test "a shuffle, whose shards write the rows unless one has a new field" {
    alike 0 "ejoin $SIDES -k user --how full --strategy shuffle --where 'n < 3000' -w tiers events"
    alike 0 "easof-join $SIDES $TIMED --direction nearest --strategy shuffle -w tiers events"
    easof-join -q --rejects /dev/null -t t --time-format s -k user --direction nearest -w one/tiers one/events | cmp - one/stdout
}

@test "frames and filters" {
    alike 0 "ewatermark $SIDES -t t --time-format s --delay 3s --behind behind --state st --batch 1 events"
    alike 0 "ewatermark $SIDES -t t --time-format s --source gone --to csv --fields n,_watermark events"
    alike 0 "eover $SIDES $TIMED --range 5m -a 'count,collect:n,next=lead(n),x=cast(v as bigint)' events"
    alike 0 "eover $SIDES $TIMED --range 5m -w tiers -a sum:tier --fields n,tier_sum --to csv events"
    alike 0 "eover $SIDES -k user --rows 3 -a sum:n events"
    alike 0 "eselect $SIDES --rename id=n events"
    alike 1 "eselect $SIDES --drop gone --to csv events"
}

@test "shards give up their rows to a state, and to the disk when memory runs short" {
    for job in "ewindow $TIMED --session 5m --delay 99s" 'ededup-upsert -k user --order n --changes' \
        "eover $TIMED --range 2m --delay 99s -a sum:n"; do
        for segments in '' ETIDE_SEGMENT_BLOCK=64; do
            alike 0 "head -n 2000 events >1 && tail -n +2001 events >2 && for batch in 1 2 3; do
                touch \$batch && $segments $job $SIDES --state st --batch \$batch \$batch || exit; done"
        done
    done
    seq 60000 | sed "s/.*/{\"k\":&,\"text\":\"$(printf '%0500d' 0)\"}/" >large
    ETIDE_SHARD_AFTER=1 ededup-upsert -j 2 -k k --memory 40M large large | cmp - large
}

@test "partitions of text, with the rows that have no folder" {
    alike 0 "eselect $SIDES --set p=n%7 --partition-by p,gone --replace-where 'p < 6' events -o out/a.ndjson && ls out"
    alike 0 "eselect $SIDES --set p=n%3 --partition-by p --fields p,n,v events -o out/a.csv && wc -l out/*/*"
    same 1334 < <(grep -c '' two/out/p=0/a.csv)
}

# Shards pack rows only after 16,384. Then x is first a number, mostly text, and once a fraction.
@test "Parquet gets its columns and types from rows that any shard has packed" {
    seq 17600 | awk '{
        x = $1 < 16900 ? "null" : $1 == 16900 ? 1 : $1 % 350 ? "\"a\"" : $1 == 17500 ? 0.5 : 2
        printf "{\"n\":%d,\"x\":%s%s}\n", $1, x, ($1 > 17000 ? ",\"y\":true" : "") }' >in
    alike 0 "eselect $SIDES ../in -o out.parquet && eselect --where 'x < 1' out.parquet"
    same '{"n":17500,"x":0.5,"y":true}' <many/stdout
}
