#!/usr/bin/env bats
# The lineage that elineage scan finds, against sqlglot's. That has what bears on each column, and
# not what bears on the rows.

load ../helpers
load lake

# agree FOLDER
agree() {
    elineage scan "$1" 2>warnings | jq -r '.outputs[] | .name as $name | .facets.columnLineage.fields | to_entries[]
        | "\($name):\(.key)" + ((.value.inputFields[] | " \(.name):\(.field)") // "")' | sort >ours
    same <warnings
    timeout -k 5 280 "$PEERS/bin/python" -B "$ROOT/tests/interop/lineage.py" "$1" | sort | diff -u - ours
}

@test "sqlglot finds the same sources for every column of a project's models" {
    agree "$ROOT/tests/interop/models"
    grep -qx 'mailing_list:recipient customers:email' ours
}
