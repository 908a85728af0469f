#!/usr/bin/env bats
# The manual, the completions and the examples say what the tools do.

load helpers

options_in_help() {
    commands | grep -E "^$1( |$)" | xargs -I{} sh -c '{} --help' | sed -nE 's/^  (-(.), )?--([a-z-]+).*/\3 \2/p' | sort -u
}

options_in_pages() {
    sed -nE 's/^\.It (Fl (.) , )?Fl -([a-z-]+).*/\3 \2/p' "$@" | sort
}

@test "every option is in the tool's page or in a page of shared options, and no other is" {
    options_in_pages "$ROOT"/man/etide-{options,time,batches,memory}.7 >shared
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

# Those of espark need Spark, so interop/spark.bats runs them, and those of its page.
@test "the examples in --help run" {
    while read -ra command -u 9; do
        cd "$(mktemp -dp "$BATS_TEST_TMPDIR")"
        cp "$ROOT"/tests/samples/* .
        help_examples "${command[@]}" | run_transcript
    done 9< <(commands | grep -vx espark)
}

# Those of etide-s3(7) and efollow-postgres(7) need a server, so tests in interop run them.
@test "the examples in the man pages print what they show" {
    for page in "$ROOT"/man/*.[1-9]; do
        [[ $page != */espark.1 && $page != */etide-s3.7 && $page != */efollow-postgres.7 ]] || continue
        cd "$(mktemp -dp "$BATS_TEST_TMPDIR")"
        cp -r "$ROOT"/tests/samples/* "$ROOT/tests/examples" .
        page_examples "$page" | run_transcript
    done
}

@test "the examples in the README print what they show, and its plot is current (make generated)" {
    # shellcheck disable=SC2016 # The backquotes are Markdown fences.
    sed -n '/^```console/,/^```$/{/^```/!p}' "$ROOT/README.md" | run_transcript
    cmp watermark.svg "$ROOT/man/watermark.svg"
}
