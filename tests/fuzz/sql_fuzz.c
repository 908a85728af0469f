/* SQL scripts, dbt manifests and other producers' events. The events of a scan must be ones that
 * the graph can read. */
#include "ops/lineage/config.h"
#include "ops/lineage/scan.h"
#include "trial.h"

void fuzz(struct slice choices, struct slice input)
{
    struct settings settings = trial_settings(&choices);
    struct buffer events = {0}, drawing = {0};
    settings.tool = "elineage scan";
    if (run_operator(settings, lineage_scan_open, &(struct scan_config){0}, input, &events) &&
        events.size) {
        struct lineage_config config = {.drawing =
                                            choose(&choices, 2) ? DRAWING_MERMAID : DRAWING_DOT};
        if (!run_operator((struct settings){.jobs = 1}, lineage_graph_open, &config,
                          buffer_slice(&events), &drawing))
            fail_msg("%s", buffer_text(&drawing));
    }
    if (slice_starts_with(input, SLICE("{\"event")))
        run_operator((struct settings){.jobs = 1}, lineage_graph_open, &(struct lineage_config){0},
                     input, &drawing);
    buffer_release(&events);
    buffer_release(&drawing);
}
