# Written by `etable --completions bash`.
_etable_append() {
    local words=
    case $3 in
    --format) words='delta iceberg' ;;
    --schema) ;;
    --partition-by) ;;
    --mode) words='copy-on-write merge-on-read' ;;
    --compression) words='snappy zstd' ;;
    --app) ;;
    --txn) ;;
    --offset-field) ;;
    --source) ;;
    --commit-every) ;;
    --catalog) ;;
    --warehouse) ;;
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
    --fields) ;;
    --tz) ;;
    --rejects) return ;;
    --stats) return ;;
    -j | --jobs) ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--format --schema --partition-by --add-columns --mode --compression --ignore-op --app --txn --offset-field --source --commit-every --catalog --warehouse --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --exec --unwrap --explode --filename --set --where --fields --tz --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_replace() {
    local words=
    case $3 in
    --replace-where) ;;
    --format) words='delta iceberg' ;;
    --schema) ;;
    --partition-by) ;;
    --mode) words='copy-on-write merge-on-read' ;;
    --compression) words='snappy zstd' ;;
    --app) ;;
    --txn) ;;
    --catalog) ;;
    --warehouse) ;;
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
    --fields) ;;
    --tz) ;;
    --rejects) return ;;
    --stats) return ;;
    -j | --jobs) ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--replace-where --overwrite-schema --format --schema --partition-by --add-columns --mode --compression --ignore-op --app --txn --catalog --warehouse --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --exec --unwrap --explode --filename --set --where --fields --tz --allow-empty --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_merge() {
    local words=
    case $3 in
    -k | --key) ;;
    --order) ;;
    --format) words='delta iceberg' ;;
    --schema) ;;
    --partition-by) ;;
    --mode) words='copy-on-write merge-on-read' ;;
    --compression) words='snappy zstd' ;;
    --app) ;;
    --txn) ;;
    --offset-field) ;;
    --source) ;;
    --commit-every) ;;
    --catalog) ;;
    --warehouse) ;;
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
    --fields) ;;
    --tz) ;;
    --rejects) return ;;
    --stats) return ;;
    -j | --jobs) ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--key --order --partial --format --schema --partition-by --add-columns --mode --compression --app --txn --offset-field --source --commit-every --catalog --warehouse --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --exec --unwrap --explode --filename --set --where --fields --tz --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_update() {
    local words=
    case $3 in
    --set) ;;
    --where) ;;
    --mode) words='copy-on-write merge-on-read' ;;
    --compression) words='snappy zstd' ;;
    --app) ;;
    --txn) ;;
    --catalog) ;;
    --warehouse) ;;
    --decimal) words='point comma' ;;
    --time-format) ;;
    --input-tz) ;;
    --ambiguous) words='first last infer' ;;
    --tz) ;;
    --stats) return ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--set --where --mode --compression --app --txn --catalog --warehouse --decimal --time-format --input-tz --ambiguous --tz --stats --memory --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_delete() {
    local words=
    case $3 in
    --where) ;;
    --mode) words='copy-on-write merge-on-read' ;;
    --compression) words='snappy zstd' ;;
    --app) ;;
    --txn) ;;
    --catalog) ;;
    --warehouse) ;;
    --decimal) words='point comma' ;;
    --time-format) ;;
    --input-tz) ;;
    --ambiguous) words='first last infer' ;;
    --tz) ;;
    --stats) return ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--where --mode --compression --app --txn --catalog --warehouse --decimal --time-format --input-tz --ambiguous --tz --stats --memory --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_read() {
    local words=
    case $3 in
    --snapshot) ;;
    --as-of) ;;
    --catalog) ;;
    --warehouse) ;;
    --decimal) words='point comma' ;;
    --time-format) ;;
    --input-tz) ;;
    --ambiguous) words='first last infer' ;;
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
    *)
        [[ $2 == -* ]] || return 0
        words='--snapshot --as-of --explain --catalog --warehouse --decimal --time-format --input-tz --ambiguous --set --where --output --to --fields --schema --partition-by --replace-where --time-output --tz --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_changes() {
    local words=
    case $3 in
    --since) ;;
    -k | --key) ;;
    --version-field) ;;
    --snapshot) ;;
    --as-of) ;;
    --catalog) ;;
    --warehouse) ;;
    --decimal) words='point comma' ;;
    --time-format) ;;
    --input-tz) ;;
    --ambiguous) words='first last infer' ;;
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
    *)
        [[ $2 == -* ]] || return 0
        words='--since --key --version-field --snapshot --as-of --catalog --warehouse --decimal --time-format --input-tz --ambiguous --set --where --output --to --fields --schema --partition-by --replace-where --time-output --tz --rejects --stats --jobs --memory --quiet --progress --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_log() {
    local words=
    case $3 in
    --catalog) ;;
    --warehouse) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --time-output) words='iso s ms us ns' ;;
    --tz) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--catalog --warehouse --output --to --fields --schema --partition-by --replace-where --time-output --tz --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_info() {
    local words=
    case $3 in
    --snapshot) ;;
    --as-of) ;;
    --catalog) ;;
    --warehouse) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --time-output) words='iso s ms us ns' ;;
    --tz) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--snapshot --as-of --catalog --warehouse --output --to --fields --schema --partition-by --replace-where --time-output --tz --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_offsets() {
    local words=
    case $3 in
    --app) ;;
    --snapshot) ;;
    --as-of) ;;
    --catalog) ;;
    --warehouse) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --tz) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--app --snapshot --as-of --catalog --warehouse --output --to --fields --schema --partition-by --replace-where --tz --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_alter() {
    local words=
    case $3 in
    --type) ;;
    --rename) ;;
    --drop) ;;
    --property) ;;
    --compression) words='snappy zstd' ;;
    --catalog) ;;
    --warehouse) ;;
    --time-format) ;;
    --input-tz) ;;
    --ambiguous) words='first last infer' ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--type --rename --drop --property --rewrite --compression --catalog --warehouse --time-format --input-tz --ambiguous --memory --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_restore() {
    local words=
    case $3 in
    --snapshot) ;;
    --as-of) ;;
    --catalog) ;;
    --warehouse) ;;
    --tz) ;;
    --stats) return ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--snapshot --as-of --catalog --warehouse --tz --stats --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_compact() {
    local words=
    case $3 in
    --where) ;;
    --compression) words='snappy zstd' ;;
    --catalog) ;;
    --warehouse) ;;
    --input-tz) ;;
    --ambiguous) words='first last infer' ;;
    --tz) ;;
    --memory) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--where --compression --catalog --warehouse --input-tz --ambiguous --tz --memory --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_checkpoint() {
    local words=
    case $3 in
    --catalog) ;;
    --warehouse) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--catalog --warehouse --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable_expire() {
    local words=
    case $3 in
    --older-than) ;;
    --keep) ;;
    --catalog) ;;
    --warehouse) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet parquet' ;;
    --fields) ;;
    --schema) ;;
    --partition-by) ;;
    --replace-where) ;;
    --timing) return ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--older-than --keep --dry-run --catalog --warehouse --output --to --fields --schema --partition-by --replace-where --quiet --timing --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
_etable() {
    local words='--help --version --completions append replace merge update delete read changes log info offsets alter restore compact checkpoint expire'
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
    elif declare -F "_etable_${COMP_WORDS[1]}" >/dev/null; then
        "_etable_${COMP_WORDS[1]}" "$@"
    fi
}
complete -o default -F _etable etable
