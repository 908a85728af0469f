/* What the events of a scan call a column that its engine names by a rule of its own, as BigQuery
 * does with f0_. Any name that the dataset does not list may mean such a column. */
#ifndef ETIDE_OPS_LINEAGE_UNNAMED_H
#define ETIDE_OPS_LINEAGE_UNNAMED_H

#define UNNAMED_COLUMN "(unnamed)"

#endif
