# Loaded by the tests of S3, after lake.bash. One MinIO on loopback serves the file, and each test has
# a bucket of its own, whose path is $B. The tools reach it through s3_proxy.py. The keys are made up.

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

setup_file() {
    if [[ ! -x $PEERS/bin/minio || ! -x $PEERS/bin/python ]]; then
        echo "MinIO and the other engines are not in $PEERS. Run 'make interop-deps'."
        return 1
    fi
    cd "$BATS_FILE_TMPDIR" || return
    mkdir store certs proxy
    touch proxy/rules
    STORE_PORT=$(free_port)
    MINIO_ROOT_USER=$KEY_ID MINIO_ROOT_PASSWORD=$SECRET MINIO_UPDATE=off MINIO_BROWSER=off MINIO_CALLHOME_ENABLE=off \
        "$PEERS/bin/minio" server --quiet --address "127.0.0.1:$STORE_PORT" --certs-dir certs store >minio.log 2>&1 3>&- &
    echo $! >pids
    (cd proxy && exec python3 -B "$ROOT/tests/interop/s3_proxy.py" "$STORE_PORT" >port 2>log 3>&-) &
    echo $! >>pids
    export STORE=http://127.0.0.1:$STORE_PORT PROXY=$BATS_FILE_TMPDIR/proxy
    eventually test -s proxy/port
    eventually curl -sf "$STORE/minio/health/cluster"
}

teardown_file() {
    xargs kill -9 <"$BATS_FILE_TMPDIR/pids"
}

KEY_ID=etidetestkey SECRET=etidetest-secret

setup() {
    set -o pipefail
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    cp "$ROOT"/tests/samples/* .
    AWS_ENDPOINT_URL=http://127.0.0.1:$(<"$PROXY/port")
    export AWS_ENDPOINT_URL AWS_ACCESS_KEY_ID=$KEY_ID AWS_SECRET_ACCESS_KEY=$SECRET AWS_REGION=us-east-1 AWS_ALLOW_HTTP=true
    BUCKET=test-$BATS_TEST_NUMBER
    export B=s3://$BUCKET
    store '' -X PUT
    rules
}

teardown() {
    [[ -z ${live_pid:-} ]] || kill -9 "$live_pid" 2>/dev/null || true
    rm -f "$PROXY/held"
}

# store ESCAPED_KEY CURL_OPTION...: asks MinIO itself, by curl.
store() {
    curl -sSf --aws-sigv4 aws:amz:us-east-1:s3 -u "$KEY_ID:$SECRET" -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' \
        "${@:2}" "$STORE/$BUCKET/$1"
}

# upload FILE [ESCAPED_KEY]
upload() {
    store "${2:-$1}" -T "$1"
}

# keys: the first thousand in the bucket.
keys() {
    store '?list-type=2' | { grep -oP '(?<=<Key>)[^<]*' || true; }
}

# has_aborted KEY: an upload in parts was begun, and none is left.
has_aborted() {
    (($(requests 'POST.*uploads=') == 1 && $(requests 'DELETE.*uploadId') == 1))
    store "?prefix=$1&uploads=" >uploads.xml
    grep -q ListMultipartUploadsResult uploads.xml && ! grep -q '<Upload>' uploads.xml
}

# rules RULE...: the proxy follows these from now on, and starts its notes afresh.
rules() {
    rows "# $SRANDOM" "$@" >"$PROXY/next"
    mv "$PROXY/next" "$PROXY/rules"
    : >"$PROXY/requests"
}

# requests PATTERN: how many of them match.
requests() {
    grep -cE "$1" "$PROXY/requests" || true
}

# bytes_in_ranges: how many were asked for by their offsets.
bytes_in_ranges() {
    awk -F '[=-]' '/ bytes=[0-9]/ { sum += $NF - $(NF - 1) + 1 } END { print sum + 0 }' "$PROXY/requests"
}

# hold_back PATTERN COMMAND...: starts the command, and returns when it has sent such a request.
hold_back() {
    rules "hold 1 $1"
    "${@:2}" >out 2>err 3>&- &
    live_pid=$!
    eventually test -e "$PROXY/held"
}

# let_go: lets that request through, and returns the command's status.
let_go() {
    rm "$PROXY/held"
    end_live
}

# wide ROWS: CSV with about 1,000 bytes in a row.
wide() {
    echo n,text
    seq "$1" | sed "s/$/,$(printf '%01000d' 0 | tr 0 x)/"
}

# s3_peer STATEMENTS: runs Python that has the other engines, and the table $B/t in `path`.
s3_peer() {
    arrow_python "$PEERS" /dev/fd/9 9<<<"import polars, pyarrow.json
from deltalake import DeltaTable, write_deltalake
path = '$B/t'
$1"
}
