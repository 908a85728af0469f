# For the tests of elineage scan.

# flows: for the events on stdin, "DATASET:COLUMN SOURCE:BEARING..." for each column in order, then
# "DATASET rows ..." and "DATASET broken". A bearing that masks ends in "!". Bare tables are left out.
flows() {
    jq -r 'def sources: [.[] | "\(.name).\(.field):" + (.transformations[] | .subtype + (if .masking then "!" else "" end))];
        (.inputs != []) as $reads | .outputs[] | .name as $name | .facets
        | (select($reads) | .columnLineage | (.fields // {} | to_entries[] | ["\($name):\(.key)"] + (.value.inputFields | sources)),
            (.dataset // empty | [$name, "rows"] + sources)), (.etide_trace.broken // empty | [$name, "broken"]) | join(" ")'
}
