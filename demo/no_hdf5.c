/* Takes the place of hdf5_file.c and hdf5_series.c in a build without libhdf5. */
#include "demo/sources.h"

const bool demo_has_hdf5 = false;

int demo_write_hdf5(UNUSED struct arena *arena, UNUSED const struct site *site, struct error *err)
{
    return fail(err, EINVAL, "this build has no HDF5; the source lmt has the same traffic");
}

int demo_write_h5lmt(struct arena *arena, const struct site *site, struct error *err)
{
    return demo_write_hdf5(arena, site, err);
}
