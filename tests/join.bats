#!/usr/bin/env bats
# easof-join and ejoin. Their rules are held against a model in unit/join_model_test.c, and
# join_streams.bats has more of --delay.

load helpers

asof() {
    easof-join -t t --time-format s --time-output s "$@"
}

interval() {
    ejoin -t t --time-format s "$@"
}

# change POSITION COMMITTED SEEN OP TIER: a Debezium event for user 1, with times in seconds.
change() {
    local row="{\"user\":1,\"tier\":\"$5\"}"
    echo "{\"op\":\"$4\",\"before\":$([[ $4 == d ]] && echo "$row" || echo null),\"after\":$([[ $4 == d ]] && echo null || echo "$row")," \
        "\"source\":{\"lsn\":$1,\"ts_ms\":$((1767225600 + $2))000},\"ts_ms\":$((1767225600 + $3))000}"
}

@test "a change log's history joins with no more flags, and a late correction does not reach earlier events" {
    (change 1 0 1 c basic && change 2 100 500 u gold && change 3 900 901 d gold) >log
    (echo user,ts && for at in 0 50 200 499 500 900 901; do echo "1,$((1767225600 + at))"; done) >events.csv
    ecdc-apply -k user --history log | easof-join -k user -t ts -w - events.csv >out.csv
    head -1 out.csv | same user,ts,tier,valid_from,available_at
    tail -n +2 out.csv | cut -d, -f3 | same '' basic basic basic gold gold ''
    ecdc-apply -k user --history log | easof-join -k user -t ts --available-at none -w - events.csv |
        tail -n +2 | cut -d, -f3 | same basic basic gold gold gold '' ''
}

@test "SCD2 rows join by their ranges, which may be unbounded" {
    rows k,t,valid_from,valid_to,v a,x,0001-01-01,2026-02-01,old a,x,2026-03-01,9999-12-31,new >right.csv
    rows k,t a,1990-01-01 a,2026-02-01 a,2200-01-01 >left.csv
    easof-join -k k -t t --take v -w right.csv left.csv | cut -d, -f3 | same v old '' new
    easof-join -k k -t t --take v --valid-to none -w right.csv left.csv | cut -d, -f3 | same v old old new
    fails 1 right.csv:2 '"x"' -- easof-join -k k -t t --right-time none -w right.csv left.csv
}

@test "a schedule makes a row available after the next boundary, plus the lag" {
    events 0:a:first 60:a:second >right.csv
    events 64 65 124 125 >left.csv
    asof --refresh 1m --lag 5s --take v -w right.csv left.csv | cut -d, -f4 | same v_right '' first first second
    asof --lag 5s --take v -w right.csv left.csv | cut -d, -f4 | same v_right first second second second
    rows t,v 2026-03-02T10:00:00Z,1 >right.csv
    rows t 2026-03-02T22:59:59Z 2026-03-02T23:00:00Z |
        easof-join -t t --refresh 1d --tz Europe/Paris --take v -w right.csv | cut -d, -f2 | same v '' 1
}

@test "the audit counts the rows that each naive join fills from the future, with examples" {
    rows k,t,available_at,v a,0,0,old a,10,30,new b,0,0,only >right.csv
    rows k,t a,5 a,20 a,40 b,5 c,5 | asof -k k --audit -w right.csv | same \
        join,finding,field,rows,of,line,key,time,leaked,correct,known_at \
        'current version,rows,,2,5,,,,,,' 'current version,field,v,2,5,,,,,,' \
        'current version,example,v,,,2,a,5,new,old,30' 'current version,example,v,,,3,a,20,new,old,30' \
        'event time,rows,,1,5,,,,,,' 'event time,field,v,1,5,,,,,,' 'event time,example,v,,,3,a,20,new,old,30'
}

@test "the audit counts a later delete, which hides a row from the current table" {
    rows k,t,v,_op a,0,old,c a,10,old,d >history.csv
    rows k,valid_from,valid_to,v a,0,10,old >ranges.csv
    for right in history.csv ranges.csv; do
        rows k,t a,5 a,20 | asof -k k --audit --fields finding,rows,leaked,correct -w $right |
            same finding,rows,leaked,correct rows,1,, field,1,, example,,,old rows,0,,
    done
}

@test "right fields follow the left's, without the key, and values keep their spelling" {
    rows '{"id":7,"p":19.90,"o":{"a":[1]}}' '{"id":"8","q":"\u00e9"}' '{"id":null,"p":1}' >right.ndjson
    rows '{"id":"7","p":0}' '{"id":8}' '{"p":2}' | ejoin -k id -w right.ndjson | same \
        '{"id":"7","p":0,"p_right":19.90,"o":{"a":[1]},"q":null}' \
        '{"id":8,"p_right":null,"o":null,"q":"\u00e9"}' '{"p":2,"p_right":null,"o":null,"q":null}'
    rows 'ID;P' '7;"x;y"' '007;z' | ejoin -k id --take o.a,p -w right.ndjson | same 'ID;P;o.a;p_right' '7;"x;y";[1];19.90' '007;z;;'
}

@test "of a name that a right record has twice, the last value counts, even if it is null" {
    rows '{"k":1,"t":1,"a":1,"b":2,"a":null}' '{"k":2,"t":1,"a":null,"a":3}' >right
    rows '{"k":1,"t":1}' '{"k":2,"t":1}' >left
    ejoin -k k -w right --fields a,b left | same '{"a":null,"b":2}' '{"a":3,"b":null}'
    asof -k k -w right --delay 1s --state state --batch 1 left | same
    asof -k k -w /dev/null --delay 1s --state state --batch 2 --flush --fields a,b /dev/null |
        same '{"a":null,"b":2}' '{"a":3,"b":null}'
}

@test "a name that is taken twice over gets a longer ending, and loses no column" {
    rows K,v,v_right,v a,1,2,3 >right.csv
    rows k,v a,0 | ejoin -k k -w right.csv | same k,v,v_right_right,v_right,v_2 a,0,1,2,3
}

@test "an unmatched right row has its key under the left's name" {
    rows code,w a,1 z,2 ,3 >right.csv
    rows v,k 0,a 5,b | ejoin -k k --right-key code --how full -w right.csv | same v,k,w 0,a,1 5,b, ,z,2 ,,3
    rows v,k | ejoin -k k --right-key code --how right -w right.csv | same v,k,w ,a,1 ,z,2 ,,3
    : | ejoin -k k --right-key code --how right --to csv -w right.csv | same k,w a,1 z,2 ,3
}

@test "with no rows there is still a header" {
    rows k,w >right.csv
    rows k,v a,1 | ejoin -q -k k -w right.csv | same k,v,w a,1,
    rows k,w | ejoin -k k -w right.csv | same k,w,w_right
}

@test "each side has its own filter and time format, and the counts add up" {
    rows k,at,v a,1000,keep a,2000,drop ,1000,keep >right.csv
    rows k,t a,3 b,3 a,9 | asof -k k --right-time at --right-time-format ms --right-where "v = 'keep'" \
        --where "k = 'b' or t = 3" --how inner --stats stats -w right.csv | same k,t,at,v a,3,1000,keep
    jq -c '[.records_in, .used, .filtered, .unmatched, .right_null, .matched]' stats | same '[6,2,2,1,1,1]'
}

@test "a join that matches nothing warns with a key from each side" {
    rows k,w 007,1 >right.csv
    rows k 7 >left.csv
    fails 0 'nothing matched' '"7"' '"007"' -- ejoin -k k -w right.csv left.csv
}

@test "a fault in the right side stops the run before any row" {
    rows '{"user":1,"at":5}' '{"user":1,"at":6}' >right.ndjson
    rows '{"usr":1,"user":1,"t":9}' >left.ndjson
    fails 1 right.ndjson '"user"' --right-key -- ejoin -k usr -w right.ndjson left.ndjson
    same <"$BATS_TEST_TMPDIR/stdout"
    fails 1 right.ndjson --right-time -- asof -w right.ndjson left.ndjson
    for strategy in broadcast shuffle; do
        fails 1 right.ndjson '"1" more than once' -- ejoin -k user --unique --strategy $strategy -w right.ndjson left.ndjson
        same <"$BATS_TEST_TMPDIR/stdout"
    done
    fails 1 missing.csv 'No such file' -- ejoin -k user -w missing.csv left.ndjson
    rows '{"t":"soon"}' >bad.ndjson
    fails 1 'every record of the right side' -- asof --rejects rejects -w bad.ndjson left.ndjson
}

@test "an empty right side may not erase an existing output" {
    rows k,v a,1 | tee left.csv >out.csv
    fails 1 --allow-empty -- ejoin -k k --how inner -w /dev/null -o out.csv left.csv
    cmp left.csv out.csv
}

@test "ejoin refuses changes on either side" {
    rows k,_op a,u >changes.csv
    rows k a >plain.csv
    fails 1 changes.csv:2 --ignore-op -- ejoin -k k -w plain.csv changes.csv
    fails 1 changes.csv:2 --ignore-op -- ejoin -k k -w changes.csv plain.csv
    ejoin -k k --ignore-op -w changes.csv plain.csv | same k,_op a,u
}

@test "--explain measures the right side, and leaves the output alone" {
    (echo k && seq 50000) >right.csv
    echo old >out.csv
    ejoin -k k --explain -w right.csv -o out.csv | grep -c '^strategy: broadcast\|^right rows: 50,000$' | same 2
    ejoin -k k --explain --memory 1M -w right.csv | grep '^strategy: shuffle'
    easof-join -k shop -t ts --explain -w ratings.csv | grep '^available at: available_at$'
    same old <out.csv
}

@test "--sorted checks both sides, to their ends" {
    events 1 2 3 >sorted.csv
    events 1 5 9 8 >unsorted.csv
    fails 1 unsorted.csv:5 'right side' -- asof --sorted -w unsorted.csv sorted.csv
    fails 1 unsorted.csv:5 'left side' -- asof --sorted -w sorted.csv unsorted.csv
}

@test "late records of a streaming join fail the check, or are saved with their side" {
    rows k,t,l a,0,1 a,100,2 a,10,3 >left.csv
    rows k,t,r a,0,1 a,101,2 a,20,3 >right.csv
    fails 3 '2 of 6 records were late' '--delay 1m30s' -- interval -k k --within 2s --delay 5s -w right.csv left.csv
    interval -k k --within 2s --delay 5s --late late.csv --fields l,r -w right.csv left.csv | same l,r 1,1 2,2
    same k,t,l,r,_late_by,_side a,10,3,,85,left a,20,,3,76,right <late.csv
    interval -k k --within 2s --delay 5s --max-late 2 -w right.csv left.csv >/dev/null
}

@test "a streaming join writes a pair as it meets, and an unmatched row once W passes it" {
    mkfifo right
    start_live ejoin -k k -t t --time-format s --between 0s,5s --delay 0s -w right
    exec 8>right
    rows k,t a,0 b,1 >&7
    rows k,t a,1 >&8
    eventually grep -q '^a,0,1$' out
    rows c,9 >&7
    rows z,9 >&8
    eventually grep -q '^b,1,$' out
    exec 8>&-
    end_live
    same k,t,t_right a,0,1 b,1, c,9, <out
}

@test "--sorted writes a row once the right side has passed it" {
    mkfifo right
    start_live easof-join -t t --time-format s --sorted -w right
    exec 8>right
    rows t 5 >&7
    rows t,v 4,x 6,y >&8
    eventually grep -q '^5,4,x$' out
    exec 8>&-
    end_live
}

@test "one writer of both sides is never stuck, whichever it writes first" {
    seq 1767225600 1767725600 | sed '1i t' >side.csv
    mkfifo left right
    for tool in 'ejoin -k t' 'ejoin -t t --within 0s --delay 1s' 'easof-join -t t --sorted'; do
        read -ra command <<<"$tool"
        for order in 'left right' 'right left'; do
            (for side in $order; do cat side.csv >"$side"; done) 3>&- &
            "${command[@]}" -j1 --how inner -w right left | wc -l | same 500002
        done
    done
}

@test "options that cannot apply are refused" {
    fails 2 '-w FILE' -- ejoin -k id monday.csv
    fails 2 stdin -- ejoin -k id -w -
    fails 2 '-k A,B' -- ejoin -w monday.csv monday.csv
    fails 2 --right-key -- ejoin -k id --right-key a,b -w monday.csv monday.csv
    fails 2 interval -- ejoin -k id -t ts -w monday.csv monday.csv
    fails 2 'LO after HI' -- ejoin -t ts --between 5s,1s -w monday.csv monday.csv
    fails 2 interval -- ejoin -k id --delay 1s -w monday.csv monday.csv
    fails 2 --delay -- ejoin -k id --late late -w monday.csv monday.csv
    fails 2 --take -- ejoin -k id --how anti --take item -w monday.csv monday.csv
    fails 2 --right-where -- ejoin -k id --right-where '1 +' -w monday.csv monday.csv
    fails 2 '-t FIELD' -- easof-join -k id -w monday.csv monday.csv
    fails 2 --strategy -- easof-join -t ts --sorted --strategy shuffle -w monday.csv monday.csv
    fails 2 --direction -- easof-join -t ts --audit --direction forward -w monday.csv monday.csv
}

@test "a record that leaves out its availability matches nothing, or the run asks" {
    rows '{"t":0,"v":"old","available_at":0}' '{"t":1,"v":"new"}' >right.ndjson
    rows t 5 >left.csv
    asof --take v -w right.ndjson left.csv | same t,v 5,old
    tac right.ndjson >reversed.ndjson
    fails 1 reversed.ndjson:2 '--available-at available_at' -- asof -w reversed.ndjson left.csv
    asof --take v --available-at available_at -w reversed.ndjson left.csv | same t,v 5,old
}

@test "an unmatched right row has its key inside the left's objects" {
    rows a,b,c,w 1,2,3,x >right.csv
    echo '{"u":{"id":0,"at":{"x":0,"y":0}},"v":0}' | ejoin -q -k u.at.x,u.id,u.at.y --right-key a,b,c --how right -w right.csv |
        same '{"u":{"at":{"x":1,"y":3},"id":2},"v":null,"w":"x"}'
}

@test "a name that comes to clash only later is warned of, with a fix that works" {
    rows id,b 1,x >right.csv
    rows '{"id":1}' '{"id":1,"b":0}' >left.ndjson
    fails 0 "--set 'b=b'" -- ejoin -k id -w right.csv left.ndjson
    ejoin -k id --set b=b -w right.csv left.ndjson | jq -r .b_right | same x x
}

@test "an interval that reaches past the ends of time matches no more than it says" {
    rows t 1700-01-01 >right.csv
    for strategy in broadcast shuffle; do
        rows t 2020-01-01 1701-01-01 | ejoin -t t --within 65000d --how semi --strategy $strategy -w right.csv | same t 1701-01-01
    done
}

@test "a streaming join does not hold records that have no time" {
    rows k,t a,1 >right.csv
    seq 100000 | sed 's/$/,/; 1i k,t' | interval -q -k k --within 1s --delay 1s --memory 1M -w right.csv | wc -l | same 100001
}

@test "the right side may be several files, each with its own format" {
    rows k,t a,5 b,5 >left.csv
    rows k,t,v a,1,x >one.csv
    rows '{"k":"b","t":2,"v":"y"}' | asof -k k --take v -w one.csv -w - left.csv | same k,t,v a,5,x b,5,y
    fails 1 missing.csv -- asof -k k -w one.csv -w missing.csv left.csv
    fails 2 'both sides would be stdin' -- asof -k k -w one.csv -w -
}

@test "a left file that looks like the right side's warns" {
    rows k,t,size a,5,1 | tee trades1.csv >trades2.csv
    rows k,t,bid a,1,9 | tee q1.csv >q2.csv
    fails 0 'q2.csv is read as a left file, but unlike trades1.csv' 'a -w of its own' -- asof -k k --to ndjson -w q*.csv trades1.csv
    fails 0 'q2.csv is read as a left file' -- asof -k k --to ndjson --delay 9s trades1.csv -w q*.csv
    ejoin -k k -w q1.csv -w q2.csv trades*.csv 2>&1 >/dev/null | same
    ejoin -k k -w q1.csv q*.csv 2>&1 >/dev/null | same
}

@test "--right-exec is committed only if it succeeds, and leaves stdin to the left" {
    rows k,t a,5 >left.csv
    rows k,t,v a,1,x >right.csv
    asof -k k --take v --right-exec 'cat - right.csv' <left.csv | same k,t,v a,5,x
    asof -k k --take v --exec 'cat left.csv' --right-exec 'cat right.csv' | same k,t,v a,5,x
    echo old >result
    fails 1 '--right-exec: the command exited with status 7' -- asof -k k --delay 0s --right-exec 'cat right.csv; exit 7' -o result left.csv
    same old <result
    fails 2 'no -w as well' -- asof -k k --right-exec true -w right.csv left.csv
}

@test "once --right-exec has succeeded, a live left side's rejects are written as they come" {
    start_live easof-join -k k -t t --time-format s --rejects bad --right-exec 'printf "k,t\na,1\n"'
    rows k,t a,5 a,never >&7
    eventually grep -q never bad
    end_live
}

@test "--right-set makes the right's key, time or fields, before --right-where" {
    rows k,t a,5 >left.csv
    rows K,ms,cents A,1000,250 A,2000,-1 >right.csv
    asof -k k --right-key key --right-set 'key=lower(K)' --right-set t=ms/1000 --right-set price=cents/100 \
        --right-where 'price > 0' --take price -w right.csv left.csv | same k,t,price a,5,2.5
    fails 2 '--right-set t: ' -- asof -k k --right-set 't=(' -w right.csv left.csv
}

@test "--prefix keeps two feature tables apart" {
    rows k,t,b_n a,5,mine >labels.csv
    rows k,t,n a,1,10 >first.csv
    rows k,t,n a,2,20 >second.csv
    asof -k k --prefix a_ -w first.csv labels.csv | asof -k k --prefix b_ --take n -w second.csv |
        same k,t,b_n,a_t,a_n,b_n_right a,5,mine,1,10,20
    rows k b | ejoin -q -k k --how right --prefix a_ -w first.csv | same k,a_t,a_n a,1,10
    fails 2 '--prefix cannot apply' -- ejoin -k k --how semi --prefix a_ -w first.csv labels.csv
}

@test "the hint for records inside an array suits the side that has them" {
    rows '{"Records":[{"id":1,"v":2}]}' >wrapped
    rows '{"id":1}' >plain
    fails 1 '(--unwrap Records makes' -- ejoin -k id -w plain wrapped
    fails 1 "(--right-exec 'eselect --unwrap Records FILE' makes" -- ejoin -k id -w wrapped plain
    ejoin -k id --right-exec 'eselect --unwrap Records wrapped' plain | same '{"id":1,"v":2}'
    run ededup-upsert -k id --into wrapped plain
    [[ $status == 1 && $output != *--unwrap* ]]
}
