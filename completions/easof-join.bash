# Written by `easof-join --completions bash`.
_easof-join() {
    local words=
    case $3 in
    -w | --with) return ;;
    -k | --key) ;;
    -t | --time) ;;
    --right-key) ;;
    --right-time) ;;
    --right-time-format) ;;
    --right-where) ;;
    --take) ;;
    --strategy) words='auto broadcast shuffle' ;;
    --direction) words='backward forward nearest' ;;
    --within) ;;
    --valid-to) ;;
    --available-at) ;;
    --refresh) ;;
    --lag) ;;
    --how) words='left inner' ;;
    --from) words='ndjson csv tsv access-log' ;;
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
    --exec) ;;
    --unwrap) ;;
    --set) ;;
    --where) ;;
    -o | --output) return ;;
    --to) words='ndjson csv tsv table spreadsheet' ;;
    --fields) ;;
    --time-output) words='iso s ms us ns' ;;
    --tz) ;;
    --rejects) return ;;
    --stats) return ;;
    -j | --jobs) ;;
    --memory) ;;
    --completions) words='bash zsh fish' ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--with --key --time --right-key --right-time --right-time-format --right-where --take --strategy --explain --direction --strict --within --valid-to --available-at --refresh --lag --how --sorted --audit --from --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --time-format --input-tz --exec --unwrap --set --where --output --to --fields --time-output --tz --allow-empty --rejects --stats --jobs --memory --quiet --progress --completions --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _easof-join easof-join
