# Written by `elineage --completions bash`.
_elineage_scan() {
    local words=
    case $3 in
    --dialect) ;;
    --namespace) ;;
    --catalog) return ;;
    --encoding) ;;
    -o | --output) return ;;
    --rejects) return ;;
    --stats) return ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--dialect --namespace --catalog --encoding --output --rejects --stats --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_elineage_upstream() {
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
        words='--direct --output --to --fields --schema --partition-by --replace-where --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_elineage_downstream() {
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
        words='--direct --output --to --fields --schema --partition-by --replace-where --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_elineage_tags() {
    local words=
    case $3 in
    --tags) ;;
    --tag) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--tags --tag --output --to --fields --schema --partition-by --replace-where --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_elineage_graph() {
    local words=
    case $3 in
    --around) ;;
    --format) words='dot mermaid' ;;
    -o | --output) return ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--around --format --direct --output --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_elineage_mask() {
    local words=
    case $3 in
    --tags) ;;
    --tag) ;;
    --method) words='null redact hash' ;;
    --key-file) return ;;
    --events) ;;
    --dataset) ;;
    --trust) ;;
    --from) words='ndjson csv tsv access-log logfmt syslog w3c' ;;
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
    --explode) ;;
    --where) ;;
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
        words='--tags --tag --method --key-file --events --dataset --trust --from --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --exec --explode --where --output --to --fields --schema --partition-by --replace-where --tz --allow-empty --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_elineage() {
    local words='--help --version --completions scan upstream downstream tags graph mask'
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
    elif declare -F "_elineage_${COMP_WORDS[1]}" >/dev/null; then
        "_elineage_${COMP_WORDS[1]}" "$@"
    fi
}
complete -o default -F _elineage elineage
