# Written by `easof-join --completions bash`.
_easof-join() {
    local words=
    case $3 in
    -w | --with) return ;;
    --right-exec) ;;
    --right-key) ;;
    --right-time) ;;
    --right-time-format) ;;
    --right-set) ;;
    --right-where) ;;
    -k | --key) ;;
    -t | --time) ;;
    --take) ;;
    --prefix) ;;
    --strategy) words='auto broadcast shuffle' ;;
    --direction) words='backward forward nearest' ;;
    --within) ;;
    --valid-to) ;;
    --how) words='left inner' ;;
    --available-at) ;;
    --refresh) ;;
    --lag) ;;
    --delay) ;;
    --idle) ;;
    --until) ;;
    --late) return ;;
    --max-late) ;;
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
        words='--with --right-exec --right-key --right-time --right-time-format --right-set --right-where --key --time --take --prefix --strategy --explain --direction --strict --within --valid-to --how --sorted --audit --available-at --refresh --lag --delay --idle --until --late --max-late --state --batch --after --rewind --flush --from --pattern --year --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --ambiguous --exec --unwrap --explode --filename --set --where --output --to --fields --schema --partition-by --replace-where --time-output --tz --allow-empty --rejects --stats --jobs --memory --quiet --progress --timing --completions --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _easof-join easof-join
