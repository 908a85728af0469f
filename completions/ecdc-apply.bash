# Written by `ecdc-apply --completions bash`.
_ecdc-apply() {
    local words=
    case $3 in
    --dialect) words='debezium wal2json test-decoding maxwell canal ogg dms fivetran etide' ;;
    -k | --key) ;;
    --table) ;;
    --split) return ;;
    --base) return ;;
    --resnapshot) words='replace merge' ;;
    --as-of) ;;
    --until-position) ;;
    --into) return ;;
    --format) words='delta iceberg' ;;
    --mode) words='copy-on-write merge-on-read' ;;
    --compression) words='snappy zstd' ;;
    --catalog) ;;
    --warehouse) ;;
    --available-at) ;;
    --available-time) ;;
    -t | --time) ;;
    --state) return ;;
    --batch) ;;
    --after) ;;
    --from) words='ndjson csv tsv access-log logfmt syslog w3c' ;;
    --pattern) ;;
    --year) ;;
    --delimiter) ;;
    --quote) words='double none' ;;
    --escape) words='none backslash' ;;
    --comment) ;;
    --header) ;;
    --skip) ;;
    --null) ;;
    --decimal) words='point comma' ;;
    --totals) words='drop keep' ;;
    --encoding) ;;
    --time-format) ;;
    --input-tz) ;;
    --ambiguous) words='first last infer' ;;
    --exec) ;;
    --unwrap) ;;
    --explode) ;;
    --filename) ;;
    --set) ;;
    --where) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --time-output) words='iso s ms us ns' ;;
    --tz) ;;
    --rejects) return ;;
    --stats) return ;;
    -j | --jobs) ;;
    --memory) ;;
    --timing) return ;;
    --completions) words='bash zsh fish' ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--dialect --key --table --split --base --resnapshot --as-of --until-position --into --format --mode --compression --catalog --warehouse --changes --history --scd2 --available-at --available-time --time --state --batch --after --rewind --position --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --exec --unwrap --explode --filename --set --where --output --to --fields --schema --partition-by --replace-where --time-output --tz --allow-empty --rejects --stats --jobs --memory --quiet --progress --timing --completions --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _ecdc-apply ecdc-apply
