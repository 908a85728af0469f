#!/usr/bin/env bats
# The tarball, the Debian package and a clone, each installed in a folder of its own. The sources
# are compiled once, from the tarball, which holds only the files that git tracks.

load ../helpers

make_in() {
    env -u MAKEFLAGS -u MFLAGS -u DESTDIR make -s -j"$(nproc)" -C "$1" BUILD=build CFLAGS=-O0 "${@:2}"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    unset SOURCE_DATE_EPOCH
    VERSION=$(grep ETIDE_VERSION "$ROOT/lib/base/version.h" | cut -s -d '"' -f 2)
    export VERSION TARBALL=$PWD/etide-$VERSION.tar.gz UNPACKED=$PWD/etide-$VERSION EXTRACTED=$PWD/root
    PACKAGE=$UNPACKED/build/etide_${VERSION}_$(dpkg --print-architecture).deb
    export PACKAGE
    make_in "$ROOT" dist BUILD="$PWD"
    tar -xf "$TARBALL"
    (umask 077 && make_in "$UNPACKED" deb)
    dpkg-deb --raw-extract "$PACKAGE" "$EXTRACTED"
}

# as_user PREFIX COMMAND...: runs it knowing nothing of the checkout.
as_user() {
    env -i HOME="$PWD" PATH="$1/bin:/usr/bin:/bin" XDG_DATA_DIRS="$1/share" TERM=dumb "${@:2}"
}

# works_from PREFIX: every tool starts, and the main job, the manual and the Tab key work.
works_from() {
    local tool
    for tool in $(tools); do
        "$1/bin/$tool" --version | same "$tool (etide) $VERSION"
    done

    as_user "$1" ewindow -t ts -k shop --tumble 1m --delay 30s -a count,revenue=sum:amount \
        --late late.ndjson -o revenue.ndjson clicks.ndjson
    # What was counted and what was late add up to the input, in records and in cents.
    jq -s '[(map(.count // 1) | add), (map(.revenue // .amount) | add * 100 | round)]' revenue.ndjson late.ndjson |
        diff <(jq -s '[length, (map(.amount) | add * 100 | round)]' clicks.ndjson) -
    [[ -s revenue.ndjson && -s late.ndjson ]]

    [[ $(as_user "$1" man -w ewindow) == "$1"/share/man/man1/ewindow.1* ]]
    as_user "$1" man ewindow | grep -F -- --tumble

    # bash-completion must find the script by itself. setsid keeps the shell off the terminal.
    printf 'ewindow --tum\t1m -t ts -a count --to cs\t-o typed.csv clicks.ndjson\n' |
        as_user "$1" setsid -w bash --rcfile /usr/share/bash-completion/bash_completion -i
    head -n 1 typed.csv | same window_start,window_end,count
}

# The clone gets what is not yet committed too, as the tarball does.
clone_checkout() {
    [[ -e $ROOT/.git ]] || skip 'not a git checkout'
    git clone -q --depth 1 "file://$ROOT" clone
    git -C "$ROOT" diff-index --patch --binary HEAD >changes
    [[ ! -s changes ]] || git -C clone apply --index ../changes
}

compiled_programs() {
    local tool
    for tool in $(tools); do
        if [[ -e $ROOT/cmd/$tool.c || -n $(compgen -G "$ROOT/cmd/$tool/*.c") ]]; then echo "$EXTRACTED/usr/bin/$tool"; fi
    done
}

@test "the tarball installs tools that work" {
    make_in "$UNPACKED" install PREFIX="$PWD/prefix"
    works_from "$PWD/prefix"
}

@test "a built tarball packs itself again to the same bytes, without git" {
    make_in "$UNPACKED" dist
    cmp "$TARBALL" "$UNPACKED/build/etide-$VERSION.tar.gz"
}

@test "a clone has the tarball's files, and installs tools that work" {
    clone_checkout
    diff -r --exclude .git --exclude build clone "$UNPACKED"
    # The same sources need not be compiled again.
    cp -a "$UNPACKED/build" clone
    make_in clone -o all install PREFIX="$PWD/prefix"
    rm -rf clone
    works_from "$PWD/prefix"
}

@test "a clone packs to the same bytes, whatever its umask, dates and stray files" {
    umask 077
    clone_checkout
    touch clone/Makefile clone/tests/samples/stray.csv
    make_in clone dist
    cmp "$TARBALL" "clone/build/etide-$VERSION.tar.gz"
}

@test "the package holds tools that work" {
    works_from "$EXTRACTED/usr"
}

@test "the package depends on the libraries that its programs link or load, and on the time zones" {
    # A library that is loaded on first use has its name in the program, as a linked one has.
    compiled_programs | xargs -d '\n' strings | grep -xE '(lib|ld-)[a-z0-9_+-]+\.so\.[0-9.]+' | sort -u >libraries
    grep -q '^libc\.so' libraries
    grep -q '^librdkafka\.so' libraries
    while read -r library; do
        dpkg-query --search "*/$(gcc -print-multiarch)/$library" | cut -d : -f 1
    done <libraries >owners
    dpkg-deb --field "$PACKAGE" Depends | tr , '\n' | awk '{ print $1 }' | sort -u |
        diff <(rows tzdata | sort -u owners -) -
}

@test "lintian finds nothing in the package but that it names no licence" {
    lintian --allow-root --fail-on none "$PACKAGE" | same 'E: etide: no-copyright-file'
}

@test "the package's programs are stripped, and its files lie where Debian looks" {
    compiled_programs | xargs -d '\n' readelf --sections --wide | grep -oE '\.(text|symtab|debug)' | sort -u | same .text
    cd "$EXTRACTED/usr/share"
    for tool in $(tools); do
        ls man/man1/"$tool".1.gz bash-completion/completions/"$tool" zsh/vendor-completions/_"$tool" \
            fish/vendor_completions.d/"$tool".fish
    done
    find man -type f ! -name '*.gz' | same
}

@test "the package's files are root's, readable by all, and each has its checksum" {
    dpkg-deb --contents "$PACKAGE" | awk '{ print $1, $2 }' | LC_ALL=C sort -u |
        same '-rw-r--r-- root/root' '-rwxr-xr-x root/root' 'drwxr-xr-x root/root'
    cd "$EXTRACTED"
    find usr -type f -exec md5sum {} + | sort | diff <(sort DEBIAN/md5sums) -
}
