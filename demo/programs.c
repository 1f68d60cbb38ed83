/* Programs that move much data on one file system start in different hours, so that a job has the
 * servers to itself unless the scenario overlaps two on purpose. */
#include "demo/programs.h"

#define AT(hour, minutes) .minute = ((hour)*60 + (minutes))

/* clang-format off */
static const struct program daily[] = {
    { "plasma", "/home/user01/bin/plasma_pic --deck reconnection.in", "full_ost", 1, FS_SCRATCH,
      AT(6, 0), .nodes = 32, .ranks = 128, .api = API_COLLECTIVE, .stripes = ALL_STRIPES,
      .request_bytes = 16 * MIB, .write_bytes = 12 * GIB, .mib_per_s = 90,
      .compute_s = 1300, .bursts = 4 },
    { "cosmo", "/home/user02/bin/cosmo_nbody params/box512.ini", "slow_ost", 2, FS_SCRATCH,
      AT(9, 0), .nodes = 48, .ranks = 192,
      .request_bytes = 8 * MIB, .read_bytes = GIB, .write_bytes = 6 * GIB, .mib_per_s = 60,
      .compute_s = 1200, .bursts = 3 },
    /* Its bursts are so far apart that its job_stats entries expire between them. */
    { "climate", "/home/user03/bin/climate_model -n namelist.atm", "failover", 3, FS_SCRATCH,
      AT(12, 0), .nodes = 24, .ranks = 96, .api = API_COLLECTIVE, .stripes = ALL_STRIPES,
      .request_bytes = 32 * MIB, .read_bytes = 4 * GIB, .write_bytes = 12 * GIB, .mib_per_s = 110,
      .compute_s = 2000, .bursts = 2 },
    { "assembly", "/home/user04/bin/genome_assemble -k 31 reads.list", "busy_mds", 4, FS_SCRATCH,
      AT(15, 0), .nodes = 16, .ranks = 64,
      .request_bytes = 4 * MIB, .read_bytes = 14 * GIB, .write_bytes = 2 * GIB, .mib_per_s = 130,
      .compute_s = 1100, .bursts = 1, .opens = 150, .stats = 300, .meta_s = 1.5 },
    { "turbulence", "/home/user05/bin/turbulence_dns --grid 4096", "contention", 5, FS_SCRATCH,
      AT(18, 0), .nodes = 32, .ranks = 128,
      .request_bytes = 16 * MIB, .write_bytes = 12 * GIB, .mib_per_s = 80,
      .compute_s = 1200, .bursts = 4 },
    { "seismic", "/home/user06/bin/seismic_migrate survey7.par", NULL, 6, FS_WORK,
      AT(7, 30), .nodes = 4, .ranks = 16, .api = API_COLLECTIVE, .stripes = ALL_STRIPES,
      .request_bytes = 256 * MIB, .read_bytes = 12 * GIB, .write_bytes = 12 * GIB, .mib_per_s = 260,
      .compute_s = 900, .bursts = 3, .is_traced = true },
    { "lattice", "/home/user07/bin/lattice_qcd -i ensemble.xml", NULL, 7, FS_WORK,
      AT(14, 30), .nodes = 8, .ranks = 32,
      .request_bytes = 8 * MIB, .write_bytes = 12 * GIB, .mib_per_s = 120,
      .compute_s = 1200, .bursts = 3 },
    { "skymap", "/home/user08/bin/skymap_stack --band r", "over_quota", 8, FS_PROJECT,
      AT(10, 30), .nodes = 8, .ranks = 32,
      .request_bytes = 16 * MIB, .read_bytes = 16 * GIB, .write_bytes = 2 * GIB, .mib_per_s = 150,
      .compute_s = 1000, .bursts = 2 },
};

static const struct program one_off[] = {
    { "particles", "/home/user09/bin/particle_dump --every-step", "small_requests", 9, FS_SCRATCH,
      5, AT(5, 0), .nodes = 32, .ranks = 128,
      .request_bytes = 4 * KIB, .write_bytes = 4 * GIB, .mib_per_s = 6,
      .compute_s = 400, .bursts = 4 },
    { "train", "/home/user10/bin/train_net --shuffle samples/", "random", 10, FS_SCRATCH,
      5, AT(7, 0), .nodes = 16, .ranks = 64, .is_random = true,
      .request_bytes = 2 * MIB, .read_bytes = 12 * GIB, .mib_per_s = 14, .compute_s = 300 },
    { "mesh", "/home/user11/bin/mesh_export wing.cfg", "misaligned", 11, FS_SCRATCH,
      5, AT(8, 0), .nodes = 16, .ranks = 64, .stripes = ALL_STRIPES,
      .request_bytes = 4 * MIB + 1001, .write_bytes = 12 * GIB, .mib_per_s = 18,
      .compute_s = 400, .bursts = 2 },
    { "events", "/home/user12/bin/event_skim --reopen run42/", "metadata", 12, FS_SCRATCH,
      5, AT(10, 0), .nodes = 16, .ranks = 64,
      .request_bytes = 4 * MIB, .read_bytes = 8 * GIB, .mib_per_s = 140,
      .compute_s = 300, .opens = 9000, .stats = 18000, .meta_s = 620 },
    { "ocean", "/home/user13/bin/ocean_model basin.nml", "straggler", 13, FS_SCRATCH,
      5, AT(11, 0), .nodes = 16, .ranks = 64, .stripes = ALL_STRIPES,
      .request_bytes = 8 * MIB, .write_bytes = 12 * GIB, .mib_per_s = 130,
      .compute_s = 500, .bursts = 2, .straggler_s = 560 },
    { "molecules", "/home/user14/bin/md_trajectory --text", "stdio", 14, FS_SCRATCH,
      6, AT(13, 0), .nodes = 16, .ranks = 64, .api = API_STDIO,
      .request_bytes = 64 * KIB, .write_bytes = 8 * GIB, .mib_per_s = 12,
      .compute_s = 400, .bursts = 4 },
    { "combustion", "/home/user15/bin/flame_sim burner.inp", "single_stripe", 15, FS_SCRATCH,
      6, AT(14, 0), .nodes = 32, .ranks = 128, .api = API_COLLECTIVE, .stripes = 1,
      .request_bytes = 16 * MIB, .write_bytes = 4 * GIB, .mib_per_s = 5,
      .compute_s = 400, .bursts = 2 },
    { "fusion", "/home/user16/bin/gyro_kinetic tokamak.in", "no_collectives", 16, FS_SCRATCH,
      6, AT(16, 0), .nodes = 32, .ranks = 128, .api = API_INDEPENDENT, .stripes = ALL_STRIPES,
      .request_bytes = 2 * MIB, .write_bytes = 6 * GIB, .mib_per_s = 9,
      .compute_s = 400, .bursts = 3 },
    /* Its requests are small and misaligned too, but cost it nothing. */
    { "montecarlo", "/home/user17/bin/monte_carlo --samples 1e12", "little_io", 17, FS_SCRATCH,
      6, AT(17, 0), .nodes = 4, .ranks = 16, .uses_bzip2 = true,
      .request_bytes = 200, .write_bytes = 100 * KIB, .mib_per_s = 2,
      .compute_s = 3000, .bursts = 1 },
    { "render", "/home/user18/bin/volume_render frames.json", "no_log", 18, FS_SCRATCH,
      0, AT(20, 0), .nodes = 8, .ranks = 32, .has_no_log = true,
      .request_bytes = 4 * MIB, .read_bytes = 20 * GIB, .write_bytes = 4 * GIB, .mib_per_s = 150,
      .compute_s = 900, .bursts = 2 },
    { "pipeline", "/home/user19/bin/calibrate_frame", "many_logs", 19, FS_SCRATCH,
      0, AT(21, 0), .nodes = 4, .ranks = 16, .launches = 12,
      .request_bytes = 8 * MIB, .read_bytes = 2 * GIB, .write_bytes = GIB, .mib_per_s = 250,
      .compute_s = 90, .bursts = 1 },
    { "sweep", "/home/user20/bin/parameter_sweep", "array", 20, FS_WORK,
      0, AT(20, 0), .nodes = 1, .ranks = 4, .tasks = 6,
      .request_bytes = 4 * MIB, .write_bytes = 128 * MIB, .mib_per_s = 300,
      .compute_s = 1500, .bursts = 1 },
    { "=1+1 \"a\",'b' <script>alert(1)</script> & \033[31mred\033]0;x\a",
      "/home/user21/bin/<script>\"a\",'b'&\033[31m --title=\"</script>\", $(id) `id` \\",
      "odd_names", 21, FS_SCRATCH, 0, AT(22, 0), .nodes = 4, .ranks = 16,
      .request_bytes = 8 * MIB, .write_bytes = 24 * GIB, .mib_per_s = 300,
      .compute_s = 900, .bursts = 2 },
    { "checkpoint", "/home/user22/bin/supernova_hydro --checkpoint-always", "aggressor", 22,
      FS_SCRATCH, 0, AT(17, 52), .nodes = 48, .ranks = 192,
      .request_bytes = 16 * MIB, .write_bytes = 144 * GIB, .mib_per_s = 52,
      .compute_s = 80, .bursts = 8 },
    { "treewalk", "/home/user23/bin/parallel_find /scratch", "mds_storm", 23, FS_SCRATCH,
      2, AT(14, 30), .nodes = 32, .ranks = 128, .has_no_log = true,
      .request_bytes = MIB, .mib_per_s = 1, .opens = 600000, .stats = 2000000, .meta_s = 7000 },
};

static const struct program ordinary[] = {
    { "relax", "/opt/apps/bin/dft_relax cell.in", .fs = FS_SCRATCH, .nodes = 2, .ranks = 8,
      .request_bytes = 4 * MIB, .read_bytes = 16 * MIB, .write_bytes = 48 * MIB, .mib_per_s = 400,
      .compute_s = 3600, .bursts = 1 },
    { "dock", "/opt/apps/bin/ligand_dock --site 2", .fs = FS_WORK, .nodes = 1, .ranks = 4,
      .request_bytes = 2 * MIB, .read_bytes = 64 * MIB, .write_bytes = 8 * MIB, .mib_per_s = 400,
      .compute_s = 1800, .bursts = 1 },
    { "solve", "/opt/apps/bin/sparse_solve matrix.mtx", .fs = FS_SCRATCH, .nodes = 4, .ranks = 16,
      .api = API_COLLECTIVE, .stripes = 2,
      .request_bytes = 4 * MIB, .read_bytes = 32 * MIB, .write_bytes = 8 * MIB, .mib_per_s = 200,
      .compute_s = 2400, .bursts = 1 },
    { "fit", "/opt/apps/bin/spectrum_fit", .fs = FS_PROJECT, .nodes = 1, .ranks = 2,
      .request_bytes = 4 * MIB, .read_bytes = 96 * MIB, .mib_per_s = 400, .compute_s = 1500 },
    { "stage", "/opt/apps/bin/tile_images", .fs = FS_BURST, .nodes = 1, .ranks = 4,
      .request_bytes = 8 * MIB, .read_bytes = 128 * MIB, .write_bytes = 128 * MIB, .mib_per_s = 900,
      .compute_s = 1500, .bursts = 1 },
    { "notebook", "/usr/bin/python3 analyse.py", .fs = FS_WORK, .nodes = 1, .ranks = 1,
      .has_no_log = true, .request_bytes = 4 * MIB, .read_bytes = 256 * MIB, .mib_per_s = 400,
      .compute_s = 3000 },
};

/* schedule_filler() sets how much it writes, and slows it so that this takes the whole night. */
const struct program ost_filler_program = {
    "ingest", "/home/user24/bin/detector_ingest", "filler", 24, FS_SCRATCH,
    AT(0, 10), .nodes = 4, .ranks = 16, .stripes = 1, .has_no_log = true,
    .request_bytes = 16 * MIB, .mib_per_s = 100, .bursts = 1,
};

const struct program running_program = {
    "weather", "/home/user03/bin/weather_ensemble", "running", 3, FS_SCRATCH,
    .nodes = 4, .ranks = 16, .request_bytes = 8 * MIB, .read_bytes = GIB, .write_bytes = 2 * GIB,
    .mib_per_s = 200, .compute_s = 14400, .bursts = 8,
};
/* clang-format on */

const struct programs daily_programs = { daily, COUNT_OF(daily) };
const struct programs one_off_programs = { one_off, COUNT_OF(one_off) };
const struct programs ordinary_programs = { ordinary, COUNT_OF(ordinary) };
