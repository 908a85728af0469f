# Runs a script of the bundle, such as the user's pipeline, on one partition, on an executor. Spark keeps
# no stderr of a command that succeeds, so the last line of stdout is MARK, the exit status, a colon,
# and stderr in hex.
# usage: bash partition.bash MARK SCRIPT ARGUMENTS [RIGHT_FILE]
# ARGUMENTS is base64 of words that each end in NUL. Rows of the right side come with R before them.
# shellcheck shell=bash
set -euo pipefail
mark=$1 script=$2 right=${4-}
mapfile -d '' arguments < <(base64 -d <<<"$3")
bundle=$(cd "${0%/*}" && pwd)
scratch=$(mktemp -d "${TMPDIR:-$PWD}/espark.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/work"
cd "$scratch/work"
[[ ! -d $bundle/files ]] || cp -Rs "$bundle/files/." .

if [[ $right ]]; then
    LC_ALL=C sed -e '/^R/{s///' -e 'w ../right' -e 'd;}' >../left
    ln -s ../right "$right"
    exec <../left
fi

status=0
PATH=$bundle/bin:$PATH TMPDIR=$scratch bash -e -o pipefail -c "$(<"$bundle/$script")" "$script" "${arguments[@]}" \
    2>../stderr || status=$?
# If the pipeline stopped reading, Spark would report the broken pipe instead.
cat >/dev/null

lost=$(find . -type f -size +0 -print -quit)
if ((status == 0)) && [[ $lost ]]; then
    echo "it wrote ${lost#./}, which would be lost: only stdout is kept. Use shared storage, or /dev/null" >>../stderr
    status=1
fi
echo "$mark$status:$(tail -c 4000 ../stderr | od -An -v -tx1 | tr -d ' \n')"
