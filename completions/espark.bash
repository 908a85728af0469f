# Written by `espark --completions bash`.
_espark() {
    local words=
    case $3 in
    -k | --key) ;;
    -t | --time) ;;
    --time-format) words='auto s ms us ns' ;;
    --input-tz) ;;
    -n | --partitions) ;;
    -w | --with) return ;;
    --right-key) ;;
    --right-time) ;;
    --ship) return ;;
    --from) words='ndjson csv tsv' ;;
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
    --to) words='ndjson csv tsv parquet' ;;
    --schema) ;;
    --partition-by) ;;
    --master) ;;
    --conf) ;;
    --properties-file) return ;;
    --completions) words='bash zsh fish' ;;
    *)
        [[ $2 == -* ]] || return 0
        words='--key --time --time-format --input-tz --partitions --with --right-key --right-time --ship --from --delimiter --quote --escape --comment --header --skip --null --decimal --totals --encoding --to --schema --partition-by --master --conf --properties-file --quiet --completions --help --version'
        ;;
    esac
    compopt +o default 2>/dev/null || true
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _espark espark
