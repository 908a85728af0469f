#!/usr/bin/env bats
# Every thread reads a regular file at its own offset. A pipe is read in order, so it is the oracle.

load helpers

# like_a_pipe FILE ARGUMENT...: the rows, rejects, messages and status must be the same either way.
like_a_pipe() {
    local size
    eselect --rejects bad "${@:2}" < <(cat "$1") >expected 2>said || echo "status $?" >>said
    cat said bad >>expected
    rm bad
    for size in 61 700 9000; do
        ETIDE_BLOCK_SIZE=$size eselect -j 3 --rejects bad "${@:2}" <"$1" >got 2>said || echo "status $?" >>said
        cat got said bad | cmp expected -
        rm bad
    done
}

@test "quoted line breaks, even around text that looks like rows, are no ends of records" {
    awk 'BEGIN {
        print "id,note"
        for (i = 0; i < 400; i++) {
            if (i % 50 == 7) { printf "%d,\"", i; for (j = 0; j < i * 3; j++) print j ",row"; print "\"" }
            else if (i % 7 == 0) print i ",\"two\nlines,\n\""
            else if (i % 11 == 0) print i ",5\" nail"
            else if (i % 97 == 0) print i ",one,too many"
            else print i ",plain"
        }
    }' >in
    like_a_pipe in
    ETIDE_BLOCK_SIZE=700 eselect -j 3 -q --rejects others --fields id in | diff - <(echo id && seq 0 399 | grep -vxE '97|194|291|388')
    tr '\n' '\r' <in >returns
    like_a_pipe returns
    like_a_pipe in --escape backslash
    printf '400,"never\nclosed\n' >>in
    like_a_pipe in
}

@test "long lines, bad lines, a mark and an unfinished last line keep their places" {
    {
        printf '\xef\xbb\xbf'
        seq -f '{"id":%g}' 300
        printf '{"id":301,"long":"%0300000d"}\n\n{"id":\n' 0
        seq -f '{"id":%g}' 302 600
        printf '{"id":601}'
    } >in
    like_a_pipe in
    ETIDE_BLOCK_SIZE=700 fails 1 in:303: -- eselect -j 3 in
}

@test "stdin is read from where it stands, and is left at its end" {
    { echo skipped && echo n && seq 40000; } >in
    { read -r && ewindow -j 2 -a count,sum:n && cat; } <in | same count,n_sum 40000,800020000
}

# The tool is held up by its reader long before it has read 3 MB.
while_reading() {
    { echo n && seq -f '%0100g' 30000; } >in
    eselect -j 2 "${@:2}" in | { read -r && eval "$1" && tail -n 1; }
    return "${PIPESTATUS[0]}"
}

@test "a file that grows is read to its new end, and one that is cut short is an error" {
    while_reading 'echo 30001 >>in' | same 30001
    fails 1 'in became shorter' -- while_reading ': >in'
    fails 1 'in became shorter' -- while_reading ': >in' --comment '#'
}

@test "a record past the limit is refused at its line" {
    seq -f '{"id":%g}' 3000 >in
    truncate -s 70M in
    fails 1 in:3001 '64 MiB' -- ewindow -j 2 --rejects bad in
}

@test "only real records count as evidence against a suspicion, wherever the blocks end" {
    # rows AMOUNT: each has a note whose lines look like rows with plain numbers. One has that amount.
    rows() {
        awk -v amount="$1" 'BEGIN {
            print "price,note"
            for (i = 0; i < 60; i++) {
                printf "%s,\"", i == 31 ? amount : "$" i
                for (j = 0; j < (i == 30 ? 300 : 0); j++) print "7,row"
                print "\""
            }
        }'
    }
    rows \$31 >in
    like_a_pipe in --where 'price = 5'
    grep -c 'nothing matched' said | same 1
    rows 31 >in
    like_a_pipe in --where 'price = 5'
    same <said
}
