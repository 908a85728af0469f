#!/usr/bin/env bats
# Options and usage errors.

load helpers

@test "help opens with examples, and version names the tool" {
    for tool in $(tools); do
        "$tool" --help >help
        [[ $(sed -n 3p help) == Examples: ]]
        [[ $("$tool" --version) == "$tool (etide) "[0-9]* ]]
    done
}

@test "an unknown or abbreviated option gets the nearest name" {
    fails 2 '"--tumbel"' '"--tumble"' -- ewindow -t ts --tumbel 1m clicks.csv
    fails 2 '"--tum"' '"--tumble"' -- ewindow -t ts --tum 1m clicks.csv
    fails 2 '"-z"' -- ewindow -z clicks.csv
    fails 2 '--tumble needs a value' -- ewindow -t ts --tumble
    fails 2 '--fill takes no value' -- ewindow --fill=yes
}

@test "options may follow the files, and lists may be repeated" {
    events 1:a:2 2:a:3 >in.csv
    ewindow in.csv -k k -a count --aggregate=sum:v -j1 | same k,count,v_sum a,2,5
}

@test "a bad argument says what is expected" {
    fails 2 '--tumble: "60"' unit -- ewindow -t ts --tumble 60 clicks.csv
    fails 2 'not more than zero' -- ewindow -t ts --tumble 0s clicks.csv
    fails 2 'negative' -- ewindow -t ts --tumble 1m --delay -1s clicks.csv
    fails 2 'no fixed length' -- ewindow -t ts --session 1mo clicks.csv
    fails 2 'ndjson, csv, tsv, table, spreadsheet' -- ewindow --to xml clicks.csv
    fails 2 '"average"' mean -- ewindow -a average:amount clicks.csv
    fails 2 'sum needs a field' -- ewindow -a sum clicks.csv
    fails 2 '"p101"' -- ewindow -a p101:amount clicks.csv
    fails 2 '"Mars/Olympus"' -- ewindow -t ts --tumble 1d --tz Mars/Olympus clicks.csv
    fails 2 '"klingon"' -- ewindow --encoding klingon clicks.csv
    fails 2 '--where: expected a value' -- ewindow --where 'amount >' clicks.csv
    fails 2 '--jobs' -- ewindow -j 0 clicks.csv
    fails 2 '--max-late' -- ewindow -t ts --tumble 1m --max-late lots clicks.csv
    fails 2 '--with: the value is empty' -- ejoin -k id -w '' clicks.csv
    fails 2 '--kafka: the value is not UTF-8' -- efollow --state st -X $'sasl.password=s\xe9cret' clicks.csv -- true
    [[ $(<"$BATS_TEST_TMPDIR/stderr") != *cret* ]]
    fails 2 '--delay is given twice' -- ewatermark -t ts --delay 1s --delay 2s clicks.csv
}

@test "an option that cannot apply is an error" {
    local options
    for options in '--every 1s' '--slide 1m' '--tumble 1m --session 1m' '--session 1m --fill' \
        '--session 1m --offset 1s' '--lateness 1s' '--delay 1s' '--late x' \
        '--tumble 1m --source shop' '--tumble 1m --delay 1s --source-idle 1s' \
        '--tumble 1m --arrival received' '--tumble 1m --delay 1s --lateness 1s --partial' \
        '--combine --delay 1s' '--exec true' '--from ndjson --delimiter ;' '-k shop -a shop=count' \
        '--slide 1d --every 1ms' '--fields nothing' '-o x --stats ./x' '--stats clicks.csv' '-o x.xlsx'; do
        # shellcheck disable=SC2086
        fails 2 -- ewindow -t ts $options clicks.csv
    done
    fails 2 '-t FIELD' -- ewindow --tumble 1m clicks.csv
    fails 2 '-t FIELD' -- ewatermark clicks.csv
    fails 2 --advise -- ewatermark -t ts --tumble 1m clicks.csv
    fails 2 --sort -- ewatermark -t ts --advise --sort clicks.csv
    [[ ! -e x ]]
}

@test "an option for times warns when there are none, and changes nothing" {
    local job
    for job in 'ewindow -k shop' 'ededup-upsert -k user' 'ejoin -k shop -w ratings.csv' 'ediff -k id clicks.csv' \
        'esalt -k shop -n 2'; do
        $job clicks.csv >plain
        $job --time-format s clicks.csv 2>err | cmp - plain
        grep -- '--time-format has no effect' err
        $job --tz Asia/Tokyo clicks.csv 2>&1 >out | grep -- '--tz has no effect'
        $job --input-tz Asia/Tokyo --where "ts > '2020-01-01'" clicks.csv 2>&1 >out | same
    done
    for job in 'ewindow -t ts' 'ewatermark -t ts --advise' 'ededup-upsert -k user --order ts' \
        'easof-join -k shop -t ts -w ratings.csv' 'ediff -k id clicks.csv'; do
        $job --time-output ms clicks.csv 2>&1 >out | grep -- '--time-output has no effect'
    done
    ecdc-apply -k user --set "_op='u'" --time-output ms clicks.csv 2>&1 >out | grep -- '--time-output has no effect'
    for job in 'ewindow -t ts --tumble 1m' 'ewatermark -t ts' 'ededup-upsert -k user -t ts --history' \
        'easof-join -k shop -t ts -w ratings.csv --audit'; do
        $job --time-output ms --tz Asia/Tokyo --input-tz UTC clicks.csv 2>&1 >out | same
    done
    ededup-upsert -k shop --merge aggregate -a max:ts --input-tz Asia/Tokyo clicks.csv 2>&1 >out | same
    fails 2 '--time-output does not apply to this tool' -- esalt -k shop -n 2 --time-output ms clicks.csv
}

@test "so it does for a table, a metric and combined results" {
    local job
    etable append text clicks.csv
    etable append timed --schema 'ts timestamp' --add-columns clicks.csv
    ewindow -k shop --partial clicks.csv >whole
    ewindow -t ts --tumble 1m --partial clicks.csv >minutes
    for job in 'etable read text' 'etable changes text --since -1' 'emetric query shops.yaml clicks' 'ewindow --combine whole'; do
        fails 0 '--time-output has no effect' -- eval "$job --time-output ms"
    done
    for job in 'etable read timed' 'etable changes timed --since -1' 'emetric query shops.yaml clicks --grain day' 'ewindow --combine minutes'; do
        $job --time-output ms --tz Asia/Tokyo 2>&1 >out | same
    done
    fails 0 '--tz has no effect' -- etable read text --tz Asia/Tokyo
    etable read text --tz Asia/Tokyo --as-of 2200-01-01 2>&1 >out | same
    fails 0 '--time-format has no effect' -- ewindow --combine --time-format s minutes
    ewindow --combine -t ts --time-format s minutes 2>&1 >out | same
}

@test "lateness, idle and early need a watermark from somewhere" {
    for option in --lateness --idle --early; do
        fails 2 "$option needs a watermark" -- ewindow -t ts --tumble 1m "$option" 1h clicks.csv
        ewatermark -t ts --delay 1h clicks.csv | ewindow -t ts --tumble 1m "$option" 1h >out
        [[ $(wc -l <out) == 6 ]]
    done
}

@test "progress can be asked for, and quiet hides warnings but not errors" {
    fails 0 '120 records' -- ewindow --progress clicks.csv
    ewindow -q -a sum:discount clicks.ndjson 2>err | same '{"discount_sum":null}'
    same <err
    fails 1 nowhere.csv 'No such file' -- ewindow -q clicks.csv nowhere.csv
}
