#!/usr/bin/env bats
# Whole pipelines through efollow, and other engines on the tables that they write.

load ../helpers
load lake

@test "pipelines whose every batch runs twice give the rows of one clean run" {
    jq -c '{op: "u", after: {user, page}}' clicks.ndjson >changes.ndjson
    number=0
    while IFS='|' read -r source command; do
        number=$((number + 1))
        bash -c "${command/--state st/}" <"$source" | eselect --to ndjson | sort >clean
        twice="for try in 1 2; do
            find \"\$ETIDE_RUN_NOTES\" -type f -delete
            <\"\$ETIDE_INPUT\" ${command/--state st/--state st$number} | tee try\$try | eselect -o out$number/
        done; cmp try1 try2"
        efollow --state "job$number" --once --flush --max-batch 6K "$source" -- "$twice"
        eselect "out$number" | sort | diff clean -
        [[ -s clean && -e st$number/batch-2.state ]]
    done <<'END'
clicks.ndjson|ewatermark -t ts --delay 1h | ewindow -t ts -k user --session 9s --state st
clicks.ndjson|eover -t ts -k user --range 1m -a n=count --delay 1h --state st
clicks.ndjson|ededup-upsert -k user --merge aggregate -a sum:amount --changes --state st
changes.ndjson|ecdc-apply --dialect debezium -k user --changes --state st
END
}

@test "deltalake reads a followed table and its position, through a checkpoint" {
    efollow --state st --once --max-batch 1K clicks.ndjson -- 'etable append t --app web --schema auto'
    compgen -G 't/_delta_log/*.checkpoint.parquet'
    arrow_python "$PEERS" /dev/stdin <<'END' | same "120 $(etable offsets t | jq .offset)"
from deltalake import DeltaTable
table = DeltaTable("t")
print(table.to_pyarrow_table().num_rows, table.transaction_version("web"))
END
    fails 1 'belongs to another job' -- efollow --state other --once clicks.ndjson -- 'etable append t --app web'
}
