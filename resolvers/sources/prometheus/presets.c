#include "resolvers/sources/prometheus/presets/rows.h"

const struct exporter *const exporters[] = {
    &exporter_any_lustre,
    &exporter_hpe,
    &exporter_gsi,
    &exporter_whamcloud,
    &exporter_telegraf,
    &exporter_gpfs,
    &exporter_gpfs_bridge,
    &exporter_ceph,
    &exporter_daos,
    &exporter_beegfs_mon_prom,
    &exporter_beegfs,
    &exporter_weka,
    &exporter_vast,
    &exporter_node,
    NULL,
};
