# A private PostgreSQL cluster with wal2json, on a Unix socket, for one file of tests.

PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1):$PATH

# The server will not run as root.
as_owner() {
    if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

# control ACTION...: pg_ctl, on the cluster.
control() {
    as_owner "$(command -v pg_ctl)" -D "$PGHOST/data" -l "$PGHOST/log" -s -w "$@" 3>&-
}

make_cluster() {
    as_owner "$(command -v initdb)" -D "$PGHOST/data" -U etide -A trust -E UTF8 --no-locale --no-sync --wal-segsize=1
    printf '%s\n' "listen_addresses=''" "unix_socket_directories='$PGHOST'" wal_level=logical fsync=off \
        shared_buffers=8MB >>"$PGHOST/data/postgresql.conf"
    if as_owner "$(command -v postgres)" --describe-config | grep -q ^output_plugin_libraries; then
        echo "output_plugin_libraries='wal2json'" >>"$PGHOST/data/postgresql.conf"
    fi
}

setup_file() {
    PGHOST=$(mktemp -d /tmp/etide-postgres-XXXXXX)
    export PGHOST PGUSER=etide PGDATABASE=postgres PGPORT=5432
    ((EUID)) || chown postgres "$PGHOST"
    make_cluster
    control start
}

teardown_file() {
    control -m immediate stop
    rm -rf "$PGHOST"
}

sql() {
    psql -XqAt -v ON_ERROR_STOP=1 "$@"
}
