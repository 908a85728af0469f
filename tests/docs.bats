#!/usr/bin/env bats
# The manual, the completions and the examples say what the tools do.

load helpers

options_in_help() {
    commands | grep -E "^$1( |$)" | xargs -I{} sh -c '{} --help' | sed -nE 's/^  (-(.), )?--([a-z-]+).*/\3 \2/p' | sort -u
}

options_in_pages() {
    sed -nE 's/^\.It (Fl (.) , )?Fl -([a-z-]+).*/\3 \2/p' "$@" | sort
}

# Runs a transcript on stdin: "$ " starts a command, "\" or "|" continues it, and what follows it
# is all that it must print. A command with nothing after it only has to succeed.
run_transcript() {
    local line command='' expected=() continued='' count=0
    while IFS= read -r line; do
        if [[ $continued ]]; then
            command+=$'\n'$line
        elif [[ $line == '$ '* ]]; then
            if [[ $command ]]; then
                echo "running: $command"
                bash -eo pipefail -c "$command" >"$BATS_TEST_TMPDIR/printed" </dev/null
                ((${#expected[@]} == 0)) || same "${expected[@]}" <"$BATS_TEST_TMPDIR/printed"
                ((++count))
            fi
            command=${line#$ } expected=()
        else
            expected+=("$line")
            continue
        fi
        continued=$([[ $line != *[\\\|] ]] || echo yes)
    done < <(cat && echo '$ ')
    ((count > 0))
}

@test "every option is in the tool's page or in etide(7), and no other is" {
    options_in_pages "$ROOT/man/etide.7" >shared
    for tool in $(tools); do
        options_in_help "$tool" >offered
        options_in_pages "$ROOT/man/$tool.1" >own
        comm -23 own offered | same
        sort -u own shared | comm -13 - offered | same
        comm -23 offered own >>used
    done
    sort -u used | diff shared -
}

@test "the completions are those of the option tables (make generated)" {
    for tool in $(tools); do
        "$tool" --completions bash | diff "$ROOT/completions/$tool.bash" -
        "$tool" --completions zsh | diff "$ROOT/completions/_$tool" -
        "$tool" --completions fish | diff "$ROOT/completions/$tool.fish" -
    done
}

@test "bash completes options and their choices" {
    # shellcheck source=completions/ewindow.bash
    source "$ROOT/completions/ewindow.bash"
    _ewindow ewindow --tu ewindow
    [[ ${COMPREPLY[*]} == --tumble ]]
    _ewindow ewindow t --to
    [[ ${COMPREPLY[*]} == 'tsv table' ]]
}

@test "bash completes verbs, and each one's own options" {
    # shellcheck source=completions/etable.bash
    source "$ROOT/completions/etable.bash"
    COMP_CWORD=1 _etable etable re etable
    [[ ${COMPREPLY[*]} == 'replace read restore' ]]
    COMP_WORDS=(etable expire --o)
    COMP_CWORD=2 _etable etable --o expire
    [[ ${COMPREPLY[*]} == '--older-than --output' ]]
}

@test "the examples in --help run" {
    while read -ra command -u 9; do
        cd "$(mktemp -dp "$BATS_TEST_TMPDIR")"
        cp "$ROOT"/tests/samples/* .
        "${command[@]}" --help | sed -n '/^Examples:/,/^$/{/^  [^#]/p}' | sed 's/^  \([^ ]\)/$ \1/' | run_transcript
    done 9< <(commands)
}

@test "the examples in the man pages print what they show" {
    for page in "$ROOT"/man/*.[1-9]; do
        cd "$(mktemp -dp "$BATS_TEST_TMPDIR")"
        cp "$ROOT"/tests/samples/* .
        sed -n '/^\.Bd -literal/,/^\.Ed/{/^\./!p}' "$page" | sed 's/\\&//g; s/\\e/\\/g' | run_transcript
    done
}

@test "the examples in the README print what they show, and its plot is current (make generated)" {
    # shellcheck disable=SC2016 # The backquotes are Markdown fences.
    sed -n '/^```console/,/^```$/{/^```/!p}' "$ROOT/README.md" | run_transcript
    cmp watermark.svg "$ROOT/man/watermark.svg"
}
