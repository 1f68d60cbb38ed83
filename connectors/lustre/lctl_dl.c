#include "connectors/lustre/lctl_dl.h"

static bool read_status(struct slice word, unsigned *state)
{
    static const struct {
        const char *word;
        unsigned state;
    } statuses[] = {
        { "UP", 0 },
        { "IN", TARGET_INACTIVE },
        { "ST", TARGET_STOPPING },
        { "AT", TARGET_STARTING },
        { "--", TARGET_UNAVAILABLE },
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (slice_is_nocase(word, statuses[i].word)) {
            *state = statuses[i].state;
            return true;
        }
    *state = TARGET_UNAVAILABLE; /* whatever else Lustre may come to print, it is not UP */
    return word.size == 2;
}

/*   4 UP osc snx11035-OST0014-osc-ffff885f81a64000 8dbdc7f6-8f86-86ea-052f-357e2db2a7d9
 *         5 10.100.101.25@o2ib2
 *   0 UP mgc MGC4098@kfi 20bf6000-77aa-4c10-8e31-000b21c1e000 4 */
static bool read_device(struct slice line, struct arena *arena, struct lctl_devices *devices)
{
    struct lctl_device device = { 0 };
    uint64_t number;
    if (!slice_to_u64(slice_word(&line), &number) || !read_status(slice_word(&line), &device.state))
        return false;
    const struct slice type = slice_word(&line), name = slice_word(&line);
    slice_word(&line); /* the client's UUID */
    if (!slice_to_u64(slice_word(&line), &number))
        return false;

    const bool is_osc = slice_is_nocase(type, "osc");
    if (!is_osc && !slice_is_nocase(type, "mdc"))
        return true;
    struct slice target, fs;
    if (!slice_cut_last(name, is_osc ? "-osc" : "-mdc", &target, NULL) ||
        !lustre_target_parse(target, &fs, &device.target) || fs.size == 0)
        return false;

    const char *last_fs = devices->count ? devices->items[devices->count - 1].fs : NULL;
    device.fs = slice_is(fs, last_fs) ? last_fs : slice_dup(arena, fs);
    const struct slice nid = slice_word(&line);
    if (nid.size > 2 && memchr(nid.data + 1, '@', nid.size - 2) && !memchr(nid.data, 0, nid.size))
        device.nid = slice_dup(arena, nid);
    *vec_push(arena, devices) = device;
    return true;
}

static int read_line(struct stamped_log *log, struct slice line, struct arena *arena,
                     struct lctl_devices *devices, struct error *err)
{
    static const char what[] = "a device of `lctl dl -t`";
    if (read_device(line, arena, devices)) {
        const struct slice number = slice_word(&line);
        slice_word(&line); /* its status may change */
        slice_word(&line);
        const uint64_t key = hash_bytes(slice_word(&line), hash_bytes(number, 0));
        return stamped_log_expect_once(log, SLICE_OF_OBJECT(key), err);
    }
    /* Without this device its server would seem to hold fewer targets. A message may name one too.
     */
    if ((slice_cut(line, "-osc-", NULL, NULL) || slice_cut(line, "-mdc-", NULL, NULL)) &&
        !slice_cut(line, ": ", NULL, NULL))
        return stamped_log_refuse(log, what, err);
    stamped_log_reject(log, what);
    return 0;
}

int lctl_dl_read(struct stamped_log *log, struct arena *arena, struct lctl_devices *devices,
                 struct error *err)
{
    struct slice line;
    int more;
    while ((more = stamped_log_line(log, &line, err)) > 0) {
        if (read_line(log, line, arena, devices, err) < 0)
            return -1;
        if (devices->count > LUSTRE_MAX_ROWS)
            return fail_at(err, EFBIG, log->in->name, log->in->line,
                           "more than %d targets in one sample", LUSTRE_MAX_ROWS);
    }
    return more;
}
