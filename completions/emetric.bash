# Written by `emetric --completions bash`.
_emetric_query() {
    local words=
    case $3 in
    --by) ;;
    --grain) words='minute hour day week month quarter year' ;;
    --since) ;;
    --until) ;;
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
    --unwrap) ;;
    --explode) ;;
    --filename) ;;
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
    *)
        [[ $2 == -* ]] || return 0
        words='--by --grain --since --until --explain --no-rollup --ignore-op --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --unwrap --explode --filename --where --output --to --fields --schema --partition-by --replace-where --time-output --tz --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_emetric_refresh() {
    local words=
    case $3 in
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
    --unwrap) ;;
    --explode) ;;
    --filename) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --tz) ;;
    --rejects) return ;;
    --stats) return ;;
    -j | --jobs) ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--full --ignore-op --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --unwrap --explode --filename --output --to --fields --schema --partition-by --replace-where --tz --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_emetric_sql() {
    local words=
    case $3 in
    --by) ;;
    --grain) words='minute hour day week month quarter year' ;;
    --since) ;;
    --until) ;;
    --table) ;;
    --time-format) ;;
    --where) ;;
    -o | --output) return ;;
    --tz) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--by --grain --since --until --table --time-format --where --output --tz --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_emetric_advise() {
    local words=
    case $3 in
    --queries-per-day) ;;
    --refreshes-per-day) ;;
    --new-per-day) ;;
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
    --unwrap) ;;
    --explode) ;;
    --filename) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --tz) ;;
    --rejects) return ;;
    --stats) return ;;
    -j | --jobs) ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--queries-per-day --refreshes-per-day --new-per-day --ignore-op --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --unwrap --explode --filename --output --to --fields --schema --partition-by --replace-where --tz --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_emetric_list() {
    local words=
    case $3 in
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--output --to --fields --schema --partition-by --replace-where --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_emetric() {
    local words='--help --version --completions query refresh sql advise list'
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
    elif declare -F "_emetric_${COMP_WORDS[1]}" >/dev/null; then
        "_emetric_${COMP_WORDS[1]}" "$@"
    fi
}
complete -o default -F _emetric emetric
