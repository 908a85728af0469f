#!/usr/bin/env bats
# esalt.

load helpers

# keyed COUNT EXPR: CSV with columns id, k and v. Awk's EXPR makes k from i, and from r in [0, 1).
keyed() {
    awk -v count="$1" 'BEGIN {
        print "id,k,v"
        for (i = 0; i < count; i++) {
            seed = (seed * 16807 + 12345) % 2147483647
            r = seed / 2147483647
            print i "," ('"$2"') "," i % 97 ".25"
        }
    }'
}

skewed() {
    keyed "${1:-5000}" 'i % 10 < 6 ? "hot" : i % 10 == 6 ? "" : "k" int(r * 2000)'
}

# balanced N: stdin is salted CSV. No partition has over 1.1 times the mean.
balanced() {
    awk -F, -v n="$1" 'NR > 1 { if (++load[$NF] > most) most = load[$NF]; bad += $NF !~ /^[0-9]+$/ || $NF >= n }
        END { print most, (NR - 1) / n; exit !(NR > 1 && !bad && most <= 1.1 * (NR - 1) / n) }'
}

# Stdin is salted CSV, keyed by column 2. Each salt of a key has one partition, and that to itself.
salts_match_partitions() {
    awk -F, '{ print $2 "," $(NF - 1) "," $NF }' | sort -u >triples
    cut -d, -f1,2 triples | sort | uniq -d | same
    cut -d, -f1,3 triples | sort | uniq -d | same
}

# left_join LEFT RIGHT [COLUMN]: the ids of the pairs that agree on column 2, and on COLUMN.
left_join() {
    awk -F, -v also="${3:-2}" 'FNR == 1 { next }
        { key = $2 "," $also }
        side == "right" { if ($2 != "") ids[key] = ids[key] " " $1; next }
        { n = split(ids[key], found, " "); if (!n) print $1 ","; while (n) print $1 "," found[n--] }
    ' side=right "$2" side=left "$1"
}

@test "a key with 60% of the rows leaves no partition over 1.1 times the mean" {
    skewed >in.csv
    esalt -k k -n 8 in.csv >out.csv
    balanced 8 <out.csv
    salts_match_partitions <out.csv
    cut -d, -f1-3 out.csv | cmp in.csv -
    awk -F, '$2 ~ /^k[0-9]/ { print $4 }' out.csv | sort -u | same 0
}

@test "several hot keys, Zipf keys, a few warm keys, sorted keys and null are balanced too" {
    for keys in 'r < 0.8 ? "h" i % 3 : i' 'int(exp(r * log(3000)))' 'r < 0.6 ? "hot" : "w" i % 5' \
        'r < 0.7 ? "" : i' 'i < 2400 ? i : "last"' 'i < 3600 ? "first" : i' 'i % 11'; do
        keyed 6000 "$keys" >in.csv
        for n in 1 3 8 50; do
            esalt -k k -n "$n" in.csv >out.csv
            balanced "$n" <out.csv
            salts_match_partitions <out.csv
        done
    done
}

@test "identical rows are spread, and evenly from the start of a longer or shorter stream" {
    keyed 8000 1 | cut -d, -f2 >in.csv
    esalt -k k -n 8 --save-plan plan in.csv | tail -n +2 | sort | uniq -c | awk '{ print $1 }' | uniq | same 1000
    head -n 401 in.csv | esalt --plan plan | balanced 8
    esalt --plan plan in.csv in.csv in.csv | balanced 8
}

@test "a key that fits in a partition is moved whole, and keys that are even are left alone" {
    keyed 6000 'r < 0.6 ? "hot" : "w" i % 9' | esalt -k k -n 4 >out.csv
    grep ,w out.csv | cut -d, -f4 | sort -u | same 0
    keyed 6000 i | esalt -k k -n 4 --save-plan plan -o out.csv
    jq -c .keys plan | same '[]'
}

@test "the bytes are the same from a pipe, in little memory, on any threads, and by the saved plan" {
    skewed 60000 >in.csv
    esalt -k k -n 8 --save-plan plan in.csv >expected
    ETIDE_BLOCK_SIZE=999 esalt -k k -n 8 -j 3 --memory 1M --save-plan again < <(gzip -1 <in.csv) | cmp expected -
    cmp plan again
    esalt --plan plan -j 1 in.csv | cmp expected -
    TMPDIR=nowhere fails 1 TMPDIR -- esalt -k k -n 8 --memory 1M in.csv
    TMPDIR=nowhere esalt --plan plan --memory 1M in.csv | cmp expected -
}

@test "a report holds the keys and not the records" {
    keyed 5000 'i % 2 sprintf(",%400s", "x")' | sed '1s/k/k,wide/' >in.csv
    TMPDIR=nowhere fails 1 TMPDIR -- esalt -k k -n 8 --memory 4M in.csv
    TMPDIR=nowhere esalt -k k -n 8 --memory 4M --report --save-plan cheap -o report.csv in.csv
    esalt -k k -n 8 --save-plan plan -o out.csv in.csv
    cmp plan cheap
}

@test "partial results of the parts, or by salt, combine to the unsalted ones" {
    local functions=count,sum:v,median:v,distinct:v,stddev:v
    skewed >in.csv
    ewindow -k k -a $functions in.csv >expected
    esalt -k k -n 8 --split parts in.csv
    for part in parts/*; do ewindow -k k -a $functions --partial "$part" >"$part.partial"; done
    ewindow --combine parts/*.partial | diff expected -
    esalt -k k -n 8 in.csv | ewindow -k k,_salt -a $functions --partial | ewindow --combine -k k | diff expected -
}

@test "a salted join equals the unsalted one, on key and salt or part by part" {
    skewed >left.csv
    keyed 1500 'i < 3 ? "hot" : i < 5 ? "" : "k" int(r * 3000)' | sed '1s/k/name/' >right.csv
    left_join left.csv right.csv | sort >expected
    (($(wc -l <expected) > 11000))
    esalt -k k -n 8 --save-plan plan left.csv >l.csv
    esalt -k name --plan plan --replicate right.csv >r.csv
    left_join l.csv r.csv 4 | sort | diff expected -
    esalt --plan plan --strip --split l left.csv
    esalt -k name --plan plan --replicate --strip --split r right.csv
    for part in l/*; do left_join "$part" "r/${part#l/}"; done | sort | diff expected -
}

@test "the report has exact counts, with a plan or without" {
    skewed >in.csv
    esalt -k k -n 8 --report --save-plan plan --to ndjson in.csv >report
    esalt --plan plan --report --to ndjson in.csv | diff report -
    esalt -k k -n 8 --to ndjson in.csv >out
    jq -c 'select(.key == "hot") | [.kind, .unsalted, .unsalted_skew]' report | same '["hot",3000,4.8]'
    jq -c 'select(.key == "hot") | [.salts, .salted]' report |
        same "$(jq -sc 'map(select(.k == "hot")) | group_by(._salt) | map(length) | [length, max]' out)"
    jq 'select(.kind == "partition") | .salted' report | diff <(jq -s 'group_by(._partition)[] | length' out) -
    jq '.keys = []' plan >hash-only
    esalt --plan hash-only --to ndjson in.csv | jq -s 'group_by(._partition)[] | length' >expected
    jq 'select(.kind == "partition") | .unsalted' report | diff expected -
    esalt -k k -n 2 --report --to csv --fields kind,salted,salted_skew /dev/null |
        same kind,salted,salted_skew partition,0, partition,0,
}

@test "keys of any bytes survive the plan" {
    for key in '"\u0000"' '"\u0001\"é\n"' '""' null '"null"' '{"x":[1]}' 1.50; do
        for _ in 1 2 3 4 5 6 7 8; do echo "{\"a\":$key,\"b\":$key}"; done >in
        for fields in a a,b; do
            esalt -k $fields -n 4 --save-plan plan in >out
            esalt --plan plan in | cmp out -
            head -n 1 in | esalt --plan plan --replicate | grep -o '"_partition.*' | sort -u | wc -l | same 4
        done
    done
    rows '{"a":"\u0000","b":null}'{,} | esalt -k a,b -n 2 --report | jq -c 'select(.salts).key' | same '["\u0000",null]'
}

@test "a version 1 plan is still followed, and unlisted keys go by their XXH3-64" {
    cp "$ROOT/tests/stored/salt-plan-v1.json" plan
    placed() { esalt "$@" | jq -r '"\(._salt) \(._partition)"'; }
    # The hashes are libxxhash's, of the bytes that esalt(1) describes.
    rows '{"a":"hot","b":"\u0000\u0001é"}' '{"b":""}' '{"a":"a","b":"b"}' '{"a":"a\u0000"}' |
        placed --plan plan --replicate |
        same '0 7' '1 999' '2 0' '0 5' "0 $((0x50e9fe6f7fb8a296 % 1000))" "0 $((0x11836c8a646e4867 % 1000))"
    rows '{"a":"hot","b":"\u0000\u0001é"}'{,,,,,} | placed --plan plan | sort | same '0 7'{,,} '1 999'{,} '2 0'
    rows '{"k":"abc"}' '{"k":7}' '{"k":null}' | placed -k k -n 256 | same "0 $((0x50))" "0 $((0xfa))" "0 $((0x2e))"
}

@test "a plan that is damaged, newer or for another job is refused by name" {
    esalt -k shop -n 4 --save-plan good -o /dev/null clicks.csv
    for edit in 'del(.version)' '.fields = []' '.fields = [1]' '.partitions = 0' '.partitions = 2' 'del(.keys)' \
        '.keys[0] = 1' '.keys += .keys' '.keys[0].key = [7]' '.keys[0].key += ["x"]' '.keys[0].partitions = [1, 1]' \
        '.keys[0].weights = [1]' '.keys[0].weights[0] = 0'; do
        jq "$edit" good >bad
        fails 1 'bad: the plan is damaged' -- esalt --plan bad clicks.csv
    done
    head -c 70 good >short
    fails 1 short damaged -- esalt --plan short clicks.csv
    jq '.version = 2' good >newer
    fails 1 newer 'version 2' -- esalt --plan newer clicks.csv
    fails 1 'not a plan' -- esalt --plan <(head -n 1 clicks.ndjson) clicks.csv
    fails 1 absent -- esalt --plan absent clicks.csv
    fails 2 good '-n 4, not 5' -- esalt --plan good -n 5 clicks.csv
    fails 2 good '1 field' -- esalt --plan good -k shop,user clicks.csv
}

@test "a failed run leaves the plan and the parts as they were" {
    esalt -k shop -n 4 --save-plan plan.gz --split parts clicks.ndjson
    cp -r parts parts.before
    cp plan.gz plan.before
    echo '{"user":' | fails 1 stdin -- esalt -k user -n 2 --save-plan plan.gz --split parts clicks.ndjson -
    cmp plan.before plan.gz
    esalt --plan plan.gz --split parts.again clicks.ndjson
    diff -r parts.before parts
    diff -r parts.again parts
}

@test "with a plan, records come out while the input is open" {
    esalt -k shop -n 4 --save-plan plan -o /dev/null clicks.csv
    start_live esalt --plan plan
    echo '{"shop":"web"}' >&7
    eventually grep -q '"_salt":0' out
    end_live
}

@test "--split writes every part, with one header, and leaves no stale ones" {
    esalt -k shop -n 5 --split parts clicks.ndjson
    for n in 0 1 2 3 4; do
        esalt -k shop -n 5 clicks.ndjson | grep "\"_partition\":$n" | cmp "parts/part-0000$n.ndjson" -
    done
    touch parts/mine
    rows k,v a,1 >one.csv
    rows v,k 2,abc >two.csv
    esalt -k k -n 3 --strip --split parts one.csv two.csv
    rows parts/* | same parts/mine parts/part-0000{0,1,2}.csv
    sort parts/* | same a,1 abc,2 k,v k,v k,v
}

@test "empty input makes empty parts, but erases rows only if allowed" {
    esalt -k k -n 2 --split parts /dev/null
    esalt -k k -n 2 --split parts /dev/null
    stat -c '%n %s' parts/* | same parts/part-0000{0,1}'.ndjson 0'
    esalt -k shop -n 2 --split parts clicks.csv
    fails 1 --allow-empty -- esalt -k shop -n 2 --split parts /dev/null
    esalt -k shop -n 2 --split parts --allow-empty /dev/null
    cat parts/* | same
    echo k,v | esalt -k k -n 2 | same k,v,_salt,_partition
}

@test "--split takes the open files that it may, and says when there are too many parts" {
    (ulimit -Sn 30 && esalt -k id -n 40 --split parts clicks.ndjson)
    rows parts/* | wc -l | same 40
    (ulimit -n 30 && fails 1 'open files' 'lower -n' -- esalt -k id -n 40 --split other clicks.ndjson)
    fails 1 --memory 'lower -n' -- esalt -k id -n 300 --memory 4M --split other clicks.ndjson
    [[ ! -e other ]]
}

@test "old salts are replaced, and --strip gives the input back" {
    for file in clicks.csv clicks.ndjson; do
        esalt -k user -n 16 $file | esalt -k shop -n 4 | cmp <(esalt -k shop -n 4 $file) -
        esalt -k shop -n 4 $file | esalt --strip | cmp $file -
        esalt --strip $file | cmp $file -
    done
}

@test "--stats adds up, and an error in the second pass names the line" {
    rows '{"k":1}'{,,,} '{"k":2}' '{bad' >in
    esalt -q -k k -n 2 --where 'k = 1' --rejects bad --stats stats --save-plan plan --split parts in
    jq -c '[.records_in, .used, .filtered, .rejected, .records_out, .hot_keys]' stats | same '[6,4,1,1,4,1]'
    rows k 1 2 | esalt --plan plan --replicate --stats stats -o out
    jq -c '[.used, .copies, .records_out]' stats | same '[2,1,3]'
    rows '{"k":1}' '{"k":1,"new":2}' >in
    fails 1 in:2 --fields -- esalt -k k -n 2 --to csv in
    fails 1 :2: --fields -- esalt -k k -n 2 --to csv --exec 'cat in'
}

@test "an option that cannot apply is a usage error" {
    fails 2 '-k A,B' -- esalt -n 2 clicks.csv
    fails 2 '-n N' -- esalt -k shop clicks.csv
    for n in 0 65537 -1 2x; do fails 2 '1 to 65536' -- esalt -k shop -n "$n" clicks.csv; done
    fails 2 '-k cannot' -- esalt --strip -k shop -n 2 clicks.csv
    fails 2 '-k A,B' -- esalt --strip --split parts clicks.csv
    fails 2 'needs --plan' -- esalt -k shop -n 2 --replicate clicks.csv
    fails 2 '--save-plan cannot' -- esalt --plan a --save-plan b clicks.csv
    fails 2 '--split cannot' -- esalt -k shop -n 2 --report --split parts clicks.csv
    fails 2 '-o cannot' -- esalt -k shop -n 2 --split parts -o out clicks.csv
    fails 2 stdin -- esalt --plan -
    fails 2 '_salt is replaced' -- esalt -k shop,_salt -n 2 clicks.csv
    fails 1 '"shop"' -- esalt -k shoop -n 2 clicks.csv
}

@test "ejoin on key and salt has the rows of the unsalted join, for each kind that keeps only the left" {
    skewed >left.csv
    keyed 1500 'i < 3 ? "hot" : i < 5 ? "" : "k" int(r * 3000)' >right.csv
    esalt -k k -n 8 --save-plan plan left.csv >l.csv
    esalt --plan plan --replicate right.csv >r.csv
    for how in inner left semi anti; do
        fields=id$([[ $how == semi || $how == anti ]] || echo ,id_right)
        ejoin -k k --how $how --fields "$fields" -w right.csv left.csv >expected
        (($(wc -l <expected) > 500))
        ejoin -k k,_salt --how $how --fields "$fields" -w r.csv l.csv | diff expected -
    done
}
