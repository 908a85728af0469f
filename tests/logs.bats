#!/usr/bin/env bats
# Logs with a record on each line: access logs, syslog, W3C and Zeek, logfmt and --pattern.

load helpers

syslog() {
    eselect --from syslog "$@"
}

# stamps STAMP...: a line of syslog for each.
stamps() {
    printf '%s 12:00:00 h p: m\n' "$@"
}

days() {
    syslog "$@" | jq -r '.time[:10]'
}

@test "an access log is recognised by itself, unless an option says that it is delimited" {
    ewindow access.log | same '{"count":3}'
    gzip <access.log | ewindow -t time -k ip --tumble 1h --to csv --fields ip,count | same ip,count 192.0.2.1,2 192.0.2.7,1
    ewindow --delimiter '|' --quote none --header line access.log | same count 3
    (echo line && head -1 access.log) | ewindow -k line | head -1 | same line,count
}

@test "a log that is read without --from names the option" {
    fails 1 auth.log:1 '--from syslog' -- ewindow auth.log
    fails 1 '--from syslog' -- ewindow -k program auth.log
    fails 1 '--from syslog' -- ewindow <<<'<34>1 2026-03-02T09:00:01Z h su - - - hello, you'
    fails 1 '--from syslog' -- ewindow <<<'-- Logs begin at Mon 2026-03-02 09:00:01 UTC, end at now. --'
    fails 1 '--from logfmt' -- ewindow -k level <<<$'level=info msg="a, b"\nlevel=warn msg=c'
    fails 1 '--from w3c' -- ewindow --comment '#' -k c-ip iis.log
    fails 0 '--from w3c' -- ewindow --comment '#' <<<$'#Fields: a b\n1 2\n3 4'
    fails 0 '--from access-log' -- ewindow <(echo 'ml HTTP/1.1" 200 5' && sed 1q access.log)
    fails 1 '--from logfmt' -- ewindow -k level <<<$'starting\nlevel=warn msg=c'
    rows 'a=1 b=2' x | ewindow --from csv | same count 1
}

@test "delimited text that only resembles a log is read as before" {
    rows '#Version: 2' a,b 1,2 | ewindow -q -k b | same b,count 2,1
    rows '#Fields: a,b' 1,2 | ewindow -q -k b | same b,count 2,1
    rows 'Mar  2 09:00:01 host report: sales' a,b 1,2 | ewindow -q -k b | same b,count 2,1
    rows 'p=0.05 n=20' a,b 1,2 3,4 | ewindow -q | same count 2
    rows '2026-03-02 09:00:00,2026-03-02 10:00:00' 1,2 | ewindow | same count 1
}

@test "syslog is read in the forms of both RFCs, rsyslog and journalctl" {
    rows '<34>Oct 11 22:14:15 mymachine su: failed' \
        '2026-03-02T09:00:01.123456+01:00 web1 sshd[24]: Accepted: yes' \
        '2026-03-02T09:00:01+0100 web1 kernel: [ 1.5] up' \
        'Mon 2026-03-02 09:00:01 CET web1 systemd[1]: Started' \
        '1772442001.123456 web1 a/b[2]: x' \
        'Mar 02 09:00:01.250 mac Google Chrome[35]: slow' \
        'Mar  2 2024 09:00:01 fw no tag here: at all' \
        '<191>Mar  2 09:00:01 cron[3]: no host' \
        '39 <13>1 - - - - - -' |
        syslog --year 2025-12 -q --fields time,host,program,pid,facility,severity,message --to csv | same \
        time,host,program,pid,facility,severity,message \
        2025-10-11T22:14:15,mymachine,su,,auth,crit,failed \
        '2026-03-02T09:00:01.123456+01:00,web1,sshd,24,,,Accepted: yes' \
        '2026-03-02T09:00:01+0100,web1,kernel,,,,[ 1.5] up' \
        '2026-03-02 09:00:01 CET,web1,systemd,1,,,Started' \
        1772442001.123456,web1,a/b,2,,,x \
        '2026-03-02T09:00:01.250,mac,Google Chrome,35,,,slow' \
        '2024-03-02T09:00:01,fw,,,,,no tag here: at all' \
        '2026-03-02T09:00:01,,cron,3,local7,debug,no host' \
        ,,,,user,notice,
    fails 1 stdin:2 'not a line of syslog' -- syslog <<<"$(stamps 'Mar 2' 'Mrz 2')"
}

@test "the structured data of RFC 5424 is an object" {
    printf '%s\xEF\xBB\xBFhello\n' '<165>1 2003-10-11T22:14:15.003Z h app 8 ID47 [a@1 n="3" s="x\]\"\\\d"][b] ' |
        syslog --fields msgid,data,message | same '{"msgid":"ID47","data":{"a@1":{"n":3,"s":"x]\"\\\\d"},"b":{}},"message":"hello"}'
    fails 1 'not a line of syslog' -- syslog <<<'<165>1 2003-10-11T22:14:15Z h app 8 - [a n="3'
}

@test "a time without a year needs --year only where it is used" {
    ewindow --from syslog -k program auth.log | same '{"program":"CRON","count":1}' '{"program":"sshd","count":7}'
    fails 1 auth.log:1 --year -- ewindow --from syslog -t time --tumble 1h auth.log
    syslog auth.log >flat
    fails 1 flat:1 --year -- ewindow -t time --tumble 1h flat
    fails 1 'no day of 2025' -- syslog --year 2025 <<<"$(stamps 'Feb 29')"
    stamps 'Feb 29' | days --year 2024 | same 2024-02-29
    fails 2 --year -- syslog --year 25 auth.log
    fails 2 '--from syslog' -- eselect --year 2025 clicks.csv
    stamps 'Jul  1' | ewatermark --from syslog --year 2026 --input-tz Europe/Paris -t time --fields _watermark |
        same '{"_watermark":"2026-07-01T10:00:00.000Z"}'
}

@test "the year turns at New Year, and a straggler stays in the old one" {
    stamps 'Nov 30' 'Dec 31' 'Jan  1' 'Dec 31' 'Jan  1' 'Jun  1' 'Dec  1' 'Feb  1' | days --year 2025 2>said |
        same 2025-11-30 2025-12-31 2026-01-01 2025-12-31 2026-01-01 2026-06-01 2026-12-01 2027-02-01
    same <said
    stamps 'Jul  1' 'Jan  1' 'Jul  1' | days --year 2025 2>said | same 2025-07-01 2025-01-01 2025-07-01
    grep -q 'stdin:2: .* from July to January' said
}

@test "rotated logs get their years in either order" {
    stamps 'Dec 20' 'Jan  3' >old
    stamps 'Jan  4' 'Feb  1' >new
    days --year 2025 old new | same 2025-12-20 2026-01-03 2026-01-04 2026-02-01
    days --year 2026 new old | same 2026-01-04 2026-02-01 2025-12-20 2026-01-03
    days --year 2026-02 old | same 2025-12-20 2026-01-03
    merge=(ewatermark --from syslog -t time --interleave new old)
    "${merge[@]}" --year 2026-01 | jq -r '.time[:10]' | same 2025-12-20 2026-01-03 2026-01-04 2026-02-01
    fails 0 'near New Year' -- "${merge[@]}" --year 2025
}

@test "a repeated message is that many records" {
    rows 'Mar  2 09:00:01 a p[1]: x' 'Mar  2 09:00:02 a p[1]: message repeated 2 times: [ x]' \
        'Mar  2 09:00:03 a q: y' 'Mar  2 09:00:04 a last message repeated 3 times' \
        'Mar  2 09:00:05: --- last message repeated 1 time ---' 'Mar  2 09:00:06 b last message repeated 9 times' >log
    ewindow --from syslog -k host,program,message --to csv --stats stats log 2>said |
        same host,program,message,count a,p,x,3 a,q,y,5 'b,,last message repeated 9 times,1'
    grep -q 'log:6: .* not counted' said
    jq .records_in stats | same 9
    rows 'Mar  2 09:00:01 a p: 1' 'Mar  2 09:00:02 a p: message repeated 3 times: [ x]' |
        ewindow -q --from syslog -a sum:message --rejects bad | same '{"message_sum":1}'
    jq -r .raw bad | ewindow --from syslog | same '{"count":3}'
}

@test "millions of repeats are not held at once" {
    rows 'Mar  2 09:00:01 a p: x' 'Mar  2 09:00:02 a last message repeated 1000000 times' oops >log
    fails 1 log:3 -- ewindow --from syslog log
    ewindow -q --from syslog -k message --rejects bad log | same '{"message":"x","count":1000001}'
    fails 1 100,000,000 -- syslog <<<'Mar  2 09:00:02 a p: message repeated 99999999999 times: [ x]'
}

@test "journalctl's remarks are no records, and its indented lines are their message's" {
    rows '-- Journal begins at Mon 2026-03-02 09:00:00 UTC. --' 'Mar 02 09:00:01 a app[7]: Traceback:' \
        '                           line 3' '-- Boot 0123456789abcdef --' 'Mar 02 09:05:00 a kernel: up' |
        syslog --year 2026 --fields time,pid,message --to csv |
        same time,pid,message 2026-03-02T09:00:01,7,Traceback: '2026-03-02T09:00:01,7,line 3' 2026-03-02T09:05:00,,up
}

@test "a W3C log's fields may change, and its date and time make a timestamp" {
    sed 's/$/\r/' iis.log | eselect --fields timestamp,cs-username,sc-status,time-taken | same \
        '{"timestamp":"2026-03-02T09:00:01Z","cs-username":null,"sc-status":200,"time-taken":15}' \
        '{"timestamp":"2026-03-02T09:00:04Z","cs-username":null,"sc-status":500,"time-taken":480}' \
        '{"timestamp":"2026-03-02T09:10:07Z","cs-username":null,"sc-status":200,"time-taken":31}'
    ewindow -t timestamp --tumble 10m --fields count iis.log | same '{"count":2}' '{"count":1}'
    fails 1 timestamp -- ewindow -t time --tumble 10m iis.log
    rows '#Date: 12-Jan-1996 00:00:00' '#Fields: time uri' '00:34:23 /a' | eselect |
        same '{"time":"00:34:23","uri":"/a","timestamp":"1996-01-12T00:34:23Z"}'
    rows '#Time Format: Local' '#Fields: date time' '2026-03-02 09:00:00' | eselect --fields timestamp |
        same '{"timestamp":"2026-03-02T09:00:00"}'
}

@test "a W3C row is split by tabs, spaces or commas, and may have quotes" {
    rows '#Fields: a b c' $'1\tx y\t' '2  "say ""hi"" now" "7"' '3 "half -' '4 "x y"' | eselect --from w3c | same \
        '{"a":1,"b":"x y","c":null}' '{"a":2,"b":"say \"hi\" now","c":"7"}' '{"a":3,"b":"\"half","c":null}' \
        '{"a":4,"b":"\"x","c":"y\""}'
    rows '#Fields: a,b,c' '1,"x, y",' | eselect --from w3c | same '{"a":1,"b":"x, y","c":null}'
    fails 1 stdin:2 '2 values' '3 fields' -- eselect <<<$'#Fields: a b c\n1 2'
    fails 1 stdin:1 'no #Fields' -- eselect --from w3c <<<'1 2'
    eselect --from w3c --header a,b <<<'1 2' | same '{"a":1,"b":2}'
}

@test "Zeek's types, sets and marks are followed, and one log may follow another" {
    rows '#separator \x09' $'#set_separator\t,' $'#empty_field\t(empty)' $'#unset_field\t-' \
        $'#fields\tts\tid.orig_p\tuser\tok\tttls' $'#types\ttime\tport\tstring\tbool\tvector[interval]' \
        $'1772442000.500000\t53\t42\tT\t60.0,-' $'1772442001.000000\t-\t(empty)\tF\t(empty)' $'#close\tnow' >conn.log
    cat conn.log <(rows '#Fields: a b' '1 (empty)') | eselect | same \
        '{"ts":1772442000.500000,"id.orig_p":53,"user":"42","ok":true,"ttls":[60.0,null]}' \
        '{"ts":1772442001.000000,"id.orig_p":null,"user":"","ok":false,"ttls":[]}' '{"a":1,"b":"(empty)"}'
    ewindow -t ts -k id.orig_p --explode ttls -a n=count:ttls --tumble 1h --fields id.orig_p,n conn.log | same '{"id.orig_p":53,"n":1}'
}

@test "logfmt has numbers, truths, nulls and escapes" {
    rows 'a=1 b=007 c="1" d=true e= f="" g="x\"y\\\n\u00e9\x1b" url=/p?q=1 h=19.90' | eselect --from logfmt | same \
        '{"a":1,"b":"007","c":"1","d":true,"e":null,"f":"","g":"x\"y\\\né\\x1b","url":"/p?q=1","h":19.90}'
    fails 0 '"world" has no value' -- eselect --from logfmt <<<'msg=hello world'
    same '{"msg":"hello","world":true}' <"$BATS_TEST_TMPDIR/stdout"
    fails 1 stdin:2 logfmt -- eselect --from logfmt <<<$'a=1\npanic: oh no'
    fails 1 stdin:1 logfmt -- eselect --from logfmt <<<'a=1 b="cut'
    fails 1 --encoding -- eselect --from logfmt <<<$'a=caf\xe9'
}

@test "--pattern makes fields of named groups, and a line that does not match is bad" {
    pattern='^(?<level>[A-Z]+) (?<n>\d*)(?: \[(?P<text>.*)\])?$'
    printf '%s\r\n' 'INFO 7 [say "hé"]' '' 'WARN 007' 'OK ' '  at Main.java' >log
    eselect -q --pattern "$pattern" --rejects bad log | same \
        '{"level":"INFO","n":7,"text":"say \"hé\""}' '{"level":"WARN","n":"007","text":null}' '{"level":"OK","n":null,"text":null}'
    jq -c '[.line, .raw]' bad | same '[5,"  at Main.java"]'
    fails 1 log:5 'does not match --pattern' -- eselect --pattern "$pattern" log
    rows '{a=1' '[b:2' | eselect --pattern '(?J)(?<k>\w)=(?<v>\d)|(?<k>\w):(?<v>\d)' | same '{"k":"a","v":1}' '{"k":"b","v":2}'
    fails 1 stdin:1 backtracks -- eselect --pattern '^(?<a>(a+)+)$' <<<"$(printf 'a%.0s' {1..60})b"
    fails 1 --encoding -- eselect --pattern '(?<a>.*)' <<<$'caf\xe9'
}

@test "a pattern that cannot apply is bad usage" {
    fails 2 --pattern 'not a regular expression' -- eselect --pattern '(?<a>' auth.log
    fails 2 'no named group' -- eselect --pattern '(\d+)' auth.log
    fails 2 regexp_extract -- eselect --pattern '(?<a>.)' --from syslog auth.log
    fails 2 '--pattern rules out' -- eselect --pattern '(?<a>.)' --delimiter ';' auth.log
}

@test "a mask follows a log's fields, and is not led past a tag by --pattern" {
    export ETIDE_LINEAGE=events ETIDE_TAGS=tags
    rows 'auth.log:message pii' 'users.csv:email pii' >tags
    syslog --set copy=message auth.log | elineage mask >out
    grep -q sshd out
    run ! grep 203.0.113.9 out
    eselect --pattern '(?<line>.*)' auth.log | fails 1 -- elineage mask
    eselect users.csv | eselect --pattern '(?<line>.*)' | fails 1 -- elineage mask
    run ! grep @ "$BATS_TEST_TMPDIR/stdout"
}

@test "what reaches back to earlier lines does not depend on blocks or threads" {
    awk 'BEGIN {
        split("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec", month)
        for (i = 0; i < 600; i++) {
            printf "%s 10 12:00:00 h p: %d\n", month[int(i / 10) % 12 + 1], i
            if (i % 3 == 0) printf "%s 10 12:00:01 h last message repeated 2 times\n", month[int(i / 10) % 12 + 1]
            for (n = i % 3 ? 1 : 3; n--;) printf "%d,%d\n", 2020 + int(i / 120), i >"years"
            if (i % 7 == 0) print "#Fields: " ((flip = !flip) ? "a b" : "b a") >"w3c"
            print (flip ? i " #" : "x# " i) >"w3c"
        }
    }' >log
    for size in 1 70 1000 100000; do
        export ETIDE_BLOCK_SIZE=$size
        syslog -j 4 --year 2020 log | jq -r '.time[:4] + "," + .message' | diff years -
        eselect -j 4 --fields a w3c | jq .a | diff <(seq 0 599) -
    done
}

@test "a log's lines come out as they arrive" {
    local name
    for name in access.log iis.log auth.log; do
        rm -f feed
        if [[ $name == auth.log ]]; then start_live eselect --from syslog; else start_live eselect; fi
        sed '/^[^#]/q' $name >&7
        eventually grep -q '"time"' out
        end_live
    done
}

@test "a log from a failed producer, or in gzip that is cut short, is an error under --rejects too" {
    for format in access-log:access.log syslog:auth.log w3c:iis.log; do
        printf '\n"etide: ewindow failed\xFF' | cat "${format#*:}" - >failed
        fails 1 'ewindow failed' -- eselect --from "${format%:*}" --rejects bad failed
        gzip <"${format#*:}" | head -c -9 | fails 1 gzip -- eselect --from "${format%:*}" --rejects bad
    done
    fails 1 'CR alone' -- syslog <(tr '\n' '\r' <auth.log)
}
