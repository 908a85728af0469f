# Written by `ededup-upsert --completions bash`.
_ededup-upsert() {
    local words=
    case $3 in
    -k | --key) ;;
    --order) ;;
    --delete-when) ;;
    --merge) words='last first partial aggregate' ;;
    --group) ;;
    -a | --aggregate) ;;
    -t | --time) ;;
    --within) ;;
    --into) return ;;
    --replace) ;;
    --replace-where) ;;
    --available-at) ;;
    --available-time) ;;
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
        words='--key --order --delete-when --merge --group --aggregate --time --within --into --replace --replace-where --changes --history --scd2 --available-at --available-time --state --batch --after --rewind --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --exec --unwrap --explode --filename --set --where --output --to --fields --schema --partition-by --time-output --tz --allow-empty --rejects --stats --jobs --memory --quiet --progress --timing --completions --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _ededup-upsert ededup-upsert
