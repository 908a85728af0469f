# Turns one file into NDJSON, on an executor. The first line of stdin is the file's path, its name in
# base64, and its size unless Spark has decompressed it. The rest is its bytes in base64, with a
# newline added at the end. Each line of stdout is the path, a space and a record.
# The arguments are eselect's.
# shellcheck shell=bash
unset ETIDE_LINEAGE
export LC_ALL=C
read -r path name size
name=$(base64 -d <<<"$name")

# Removes the added newline, and never anything else.
trim_to_size() {
    if [[ ! $size ]]; then
        cat
        return
    fi
    head -c "$size" || return
    if (($(wc -c) > 1)); then
        echo "espark: $name: it has grown since it was listed" >&2
        return 1
    fi
}

# A tool that fails writes one more line, which is no record. Spark would end a line at a CR.
status=0
base64 -d | trim_to_size | eselect -j 1 --memory 256M --to ndjson "$@" 2>"$TMPDIR/said" |
    sed -e '/^"etide: /d' -e 's/\r//g' -e "s|^|${path//&/\\&} |" || status=$?

while IFS= read -r line; do
    line=${line#eselect: }
    [[ $line == stdin* ]] || line=": $line"
    echo "espark: $name${line#stdin}" >&2
done <"$TMPDIR/said"
exit "$status"
