#!/usr/bin/env bats
# Outputs that are large enough for other threads to prepare, encode and compress them.

load helpers

# Only record 18,000 has a fraction in n, and only 19,000 has the field late. 20,000 does not fit.
make_records() {
    awk 'BEGIN { for (i = 1; i <= 21000; i++)
        printf "{\"id\":%d,\"p\":\"p%d\",\"n\":%s%s}\n", i, i % 3, i == 18000 ? "0.5" : i == 20000 ? "\"x\"" : i % 7 ".0",
            i == 19000 ? ",\"late\":true" : "" }' | sed '1,17999s/\.0}/}/' >in
    sed -E '20000d; s/([0-9])\}/\1.0}/; s/(\.[05])\.0/\1/; /late/!s/\}/,"late":null}/' in >expected
}

@test "gzip and zstd have the same bytes for any -j, and from a pipe" {
    seq -f '{"n":%1000.0f}' 2200 >in
    for ending in gz zst; do
        eselect -j 1 in -o one.$ending
        dd bs=9999 status=none <in | eselect -j 4 -o four.$ending
        cmp one.$ending four.$ending
    done
    gzip -dc one.gz | cmp in -
    zstd -dc one.zst | cmp in -
    eselect one.zst | cmp in -
}

@test "a table's columns, files and dead letters do not depend on the threads" {
    make_records
    etable append -q -j 1 one --rejects bad1 in
    etable append -q -j 4 four --rejects bad4 in
    etable append -q -j 4 declared --rejects bad --schema 'id long, p string, n double, late boolean' in
    cmp one/*.parquet four/*.parquet
    cmp one/*.parquet declared/*.parquet
    cmp bad1 bad4
    cmp bad1 bad
    eselect --fields line bad | same '{"line":20000}'
    etable read four | cmp expected -
}

@test "nor do a Parquet file and its partitions" {
    make_records
    for jobs in 1 4; do
        eselect -q -j $jobs --rejects bad in -o $jobs.parquet
        eselect --fields line bad | same '{"line":20000}'
    done
    cmp 1.parquet 4.parquet
    eselect 4.parquet | cmp expected -
    eselect -q -j 4 --rejects bad --partition-by p in -o out/part.parquet
    eselect --sort id --fields id,p,n,late out | cmp expected -
}

@test "a doubt about a time is raised, and refuted, on whichever thread it is read" {
    local options=(--schema 't timestamp' -j 4)
    yes '{"t":2026030110}' | head -20000 >in || true
    fails 1 'without separators' -- etable append table "${options[@]}" in
    fails 1 'without separators' -- eselect -o out.parquet "${options[@]}" in
    sed -i '18000s/2026030110/1767225699/' in
    etable append table "${options[@]}" in
    eselect -o out.parquet "${options[@]}" in
}
