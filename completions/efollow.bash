# Written by `efollow --completions bash`.
_efollow() {
    local words=
    case $3 in
    --state) return ;;
    --every) ;;
    --max-batch) ;;
    --heartbeat) ;;
    --start) words='beginning end' ;;
    -t | --time) ;;
    -w | --with) return ;;
    --skip) ;;
    -X | --kafka) ;;
    -F | --kafka-file) ;;
    --schema-registry) ;;
    --slot) ;;
    --tables) ;;
    -k | --key) ;;
    --from) words='ndjson csv tsv access-log logfmt syslog w3c' ;;
    --pattern) ;;
    --year) ;;
    --delimiter) ;;
    --quote) words='double none' ;;
    --escape) words='none backslash' ;;
    --comment) ;;
    --header) ;;
    --encoding) ;;
    --time-format) ;;
    --input-tz) ;;
    --unwrap) ;;
    --set) ;;
    --completions) words='bash zsh fish' ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--state --once --every --max-batch --heartbeat --flush --start --time --with --status --show --skip --accept-loss --kafka --kafka-file --schema-registry --slot --tables --lines --whole-files --reread --key --from --pattern --year --delimiter --quote --escape --comment --header --encoding --time-format --input-tz --unwrap --set --quiet --completions --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _efollow efollow
