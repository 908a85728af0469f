# Turns one part of the result into files of another format, on an executor, and hands their bytes to
# Spark, which can write only lines and can take only UTF-8 without CR. So a file is cut at each
# LAST_BYTE, which Spark puts back as its line separator, and each byte travels as one character.
# A line of stdout is the file's folder, a tab and a piece. writing.py undoes all this.
# The arguments are the format, LAST_BYTE, and eselect's options.
# shellcheck shell=bash
unset ETIDE_LINEAGE
export LC_ALL=C
format=$1 last_byte=$2
mkdir "$TMPDIR/files"
cd "$TMPDIR/files" || exit
eselect -q -j 1 --memory 256M --from ndjson -o "./part.$format" "${@:3}"

find . -type f -name "part.$format" | while IFS= read -r file; do
    folder=${file%/*}
    # A folder's name has no slash or backslash of its own. CR becomes U+010D.
    tr "$last_byte\\n" "\\n$last_byte" <"$file" | iconv -f ISO-8859-1 -t UTF-8 |
        sed -e 's/\r/\xc4\x8d/g' -e "s:^:${folder//&/\\&}\\t:"
done
