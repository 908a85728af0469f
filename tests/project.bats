#!/usr/bin/env bats
# The Makefile and the layer check.

load helpers

# The programs under test are used as they are, whatever flags built them.
make_here() {
    env -u MAKEFLAGS -u MFLAGS make -s -C "$ROOT" "$@"
}

@test "install and uninstall honour PREFIX and DESTDIR" {
    local settings=(-o all BUILD="${ETIDE_BUILD:-$ROOT/build}" PREFIX=/opt/e DESTDIR="$PWD/a root")
    make_here install "${settings[@]}"
    for tool in $(tools); do
        "a root/opt/e/bin/$tool" --version
        (cd 'a root/opt/e/share' && ls man/man1/"$tool".1 man/man7/etide.7 bash-completion/completions/"$tool" \
            zsh/site-functions/_"$tool" fish/vendor_completions.d/"$tool".fish)
    done
    ETIDE_PYTHON='echo' fails 1 'answer of echo' -- 'a root/opt/e/bin/elineage' scan --dialect snowflake models.sql
    diff -r "$ROOT/tests/examples" 'a root/opt/e/share/doc/etide/examples'
    diff -r "$ROOT/tests/samples" 'a root/opt/e/share/doc/etide/samples'
    diff <(cd "$ROOT/tests" && find examples -name '*.sh' | sort) \
        <(cd 'a root/opt/e/share/doc/etide' && find examples -type f -perm -111 | sort)
    make_here uninstall "${settings[@]}"
    [[ ! -e 'a root/opt/e/share/doc/etide' ]]
    find 'a root' -type f | same
}

@test "a missing library is named by its package" {
    mkdir include
    echo '#error' >include/csv.h
    fails 2 'packages: libcsv-dev' 'make deps' -- make_here BUILD="$PWD/build" CPPFLAGS="-I$PWD/include"
}

@test "CC, CFLAGS and LDFLAGS reach the compiler" {
    make_here -n BUILD="$PWD/build" CC=mycc CFLAGS=-mine LDFLAGS=-Lmine >commands
    grep -q '^mycc .* -mine .*-c .*cmd/ewindow.c' commands
    grep -q '^mycc .* -mine .*-Lmine .*bin/ewindow' commands
}

@test "no two files of the library define one name, which the linker would not notice" {
    nm --defined-only --extern-only --format=just-symbols "${ETIDE_BUILD:-$ROOT/build}/libetide.a" >names
    grep -qx context_reject names
    grep -v -e ':$' -e '^$' names | sort | uniq -d | same
}

@test "the layer check fails on an include from above" {
    cp -r "$ROOT/lib" .
    "$ROOT/tests/layers" .
    echo '#include "ops/window/window.h"' >>lib/value/key.c
    fails 1 'lib/value/key.c includes ops/window' -- "$ROOT/tests/layers" .
    echo 'struct job;' >>lib/ops/salt/salt.c
    fails 1 'name the job' -- "$ROOT/tests/layers" .
    echo '#include "lake/delta/log.h"' >>lib/ops/table/read.c
    fails 1 'only lib/lake/delta knows' -- "$ROOT/tests/layers" .
    echo 'unlink(path);' >>lib/lake/scan.c
    fails 1 'only lib/io calls the file system' -- "$ROOT/tests/layers" .
}
