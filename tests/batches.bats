#!/usr/bin/env bats
# What one run would refuse or know, batches and --into refuse, know, or say that they cannot.

load helpers

# batch N HEADER ROWS OPTIONS...: one batch of ededup-upsert. ROWS are separated by spaces.
batch() {
    tr ' ' '\n' <<<"$2 $3" | ededup-upsert -k k --state s --batch "$1" "${@:4}"
}

# dedup HEADER ROWS OPTIONS...: one run, with its messages in ./said.
dedup() {
    tr ' ' '\n' <<<"$1 $2" | ededup-upsert -k k "${@:3}" 2>said
}

@test "each field of --order keeps its kind, though no row shows it any more" {
    batch 1 k,a,b,_op '1,1,5,c 1,2,,d' --order a,b
    fails 1 '"n/a" is text' '"1", was a number' -- batch 2 k,a,b 2,n/a,1 --order a,b
    fails 1 'b: "2026-01-01" is a time' -- batch 2 k,a,b 2,1,2026-01-01 --order a,b
    batch 2 k,a,b '2,n/a,1 2,3,1' --order a,b --rejects bad.ndjson | same k,a,b 2,3,1
}

@test "a group's sequence and an aggregate's field keep their kinds" {
    options=(--merge aggregate -a max:m --group q:v)
    batch 1 k,q,v,m,_op '1,1,a,1,c 1,,,,d' "${options[@]}"
    fails 1 'q: "x" is text' -- batch 2 k,q,v,m 1,x,b,1 "${options[@]}"
    fails 1 'm: "x" is text' -- batch 2 k,q,v,m 1,2,b,x "${options[@]}"
}

@test "min and max keep their kind after their windows have closed" {
    options=(--tumble 1s --delay 0s -a max:v --state s)
    events 1:a:5 9 | window "${options[@]}" --batch 1
    events 20:a:n/a | fails 1 '"n/a" is text' -- window "${options[@]}" --batch 2
}

@test "first, last and collect go by the whole of --order, in batches too" {
    options=(--order 'a,b' --merge aggregate -a 'f=first:v,l=last:v,c=collect:v' --fields 'f,l,c' --to ndjson)
    batch 1 k,a,b,v '1,release-b,1,r 1,release-a,10000000000000000002,q' "${options[@]}"
    batch 2 k,a,b,v '1,release-a,10000000000000000001,p' "${options[@]}" |
        same '{"f":"p","l":"r","c":["p","q","r"]}'
}

@test "a late delete under --merge first warns only if it loses a record" {
    dedup k,o,_op '1,1,c 1,2,c 1,3,d 1,4,c 2,5,c 2,6,c 2,4,d' --order o --merge first | same k,o 1,4 2,5
    same <said
    dedup k,o,_op '1,1,c 1,5,c 1,3,d' --order o --merge first
    grep -q 'stdin:4: this delete came after newer records' said
    batch 1 k,o '1,1 1,5' --order o --merge first
    fails 0 'this delete came after newer records' -- batch 2 k,o,_op 1,3,d --order o --merge first
}

@test "--into warns when it cannot tell which of two values of a field is newer" {
    options=(--order o --merge partial --into table.csv)
    dedup k,o,a,b,c '1,1,x,, 1,5,,y,' "${options[@]}"
    dedup k,o,a,b,c '1,3,x,,z 1,7,,new, 1,6,,old,' "${options[@]}"
    same <said
    dedup k,o,a,b,c 1,4,other,, "${options[@]}"
    grep -q 'stdin:2: this record is older than its row' said
}

@test "--into warns of a delete that it forgets, though the key came back" {
    dedup k,o,_op '1,3,d 1,5,c' --order o --merge first --into table.csv
    grep -q 'cannot remember its deletes (1)' said
}

@test "--scd2 --into warns only of deletes that close no version" {
    options=(-t t --time-format s --time-output s --scd2 --into table.csv)
    dedup k,t,_op '1,1,c 1,2,d' "${options[@]}"
    same <said
    dedup k,t,_op '1,2,d 1,9,d 2,5,d 3,1,c' "${options[@]}"
    grep -q 'cannot remember its deletes (2)' said
}

@test "--history warns of a key that returns to a version, but not of a replay" {
    dedup k,t,v '1,1,a 1,1,b 1,1,a 1,1,b' -t t --time-format s --history
    same <said
    dedup k,t,v,_op '1,1,a,c 1,1,b,u 1,1,a,u 2,1,a,c 2,1,a,d 2,1,a,c' -t t --time-format s --history
    grep -q 'some keys (2) went back' said
}

@test "--changes from nothing passes on, once, the delete of a key that it has not seen" {
    dedup k,v,_op '1,a,d 1,a,d' --changes | same k,v,_op 1,a,d
    batch 1 k,v,_op 1,a,d --changes | same k,v,_op
}

@test "--within warns when a time far ahead has turned it off" {
    options=(--merge first -t t --time-format s --within 10s)
    dedup k,t 'a,1 a,2 b,20 c,15 a,21' "${options[@]}" | same k,t a,1 b,20 c,15 a,21
    same <said
    batch 1 k,t 'a,1 z,1000000' "${options[@]}"
    fails 0 'stdin:2:' 'its duplicates are not dropped' -- batch 2 k,t 'c,2 c,2' "${options[@]}"
}

@test "a key spelled both 1 and 1.0 warns, in either order and wherever the two meet" {
    rows k,v 1,a 2,b >plain.csv
    rows k,v 2.0,c >pointed.csv
    fails 0 '"2.0" (pointed.csv:2) beside "2" (plain.csv:3)' -- ededup-upsert -k k plain.csv pointed.csv
    fails 0 '"2.0"' -- ejoin -k k -w pointed.csv plain.csv
    fails 0 '"2.0"' -- ediff -k k pointed.csv plain.csv
    fails 0 '"2.00"' -- ededup-upsert -k v,k <(rows k,v 2,a 2.00,a)
    fails 0 '"4000.0"' -- ededup-upsert -k k <(echo k && seq 5000 && echo 4000.0)
    batch 1 k 2.0
    fails 0 '"2.0" (stored earlier)' -- batch 2 k 2
}

@test "keys that merely have points do not warn" {
    dedup k '1.0 1.1 1.10 2 100 2.5 v2.0'
    same <said
}

@test "a record that --where drops still carries its _watermark" {
    events 1:a 25:b 2:a | mark >marked.csv
    window --where "k = 'a'" --tumble 10s --late late.csv --state s --batch 1 marked.csv |
        same window_start,window_end,count 0,10,1
    cut -d, -f1 late.csv | same t 2
}

@test "with --interleave, that watermark waits for the other files" {
    events 1:a 25:b | mark >first.csv
    events 2:a 3:a | mark >second.csv
    window --where "k = 'a'" --tumble 10s --interleave first.csv second.csv |
        same window_start,window_end,count 0,10,3
}

@test "a record that is too late for only some of its sliding windows warns" {
    events 1 12 7 | fails 0 'too late for some of their sliding windows (1)' -- \
        window --slide 10s --every 5s --delay 0s
}
