#include "fs/mount/caller.h"

#include "common/slice.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>

#define COMM_LENGTH 15 /* the kernel keeps no more of a program's name */
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

static struct slice read_proc(pid_t thread, const char *file, char *buffer, size_t capacity)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", (long)thread, file);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? 0 : read(fd, buffer, capacity);
    return (struct slice){ buffer, (size_t)MAX(size, 0) };
}

bool caller_is_one_of(pid_t thread, const struct names *programs)
{
    char buffer[64];
    struct slice comm = read_proc(thread, "comm", buffer, sizeof buffer);
    if (!slice_eat_end(&comm, "\n"))
        return false;
    for (size_t i = 0; i < programs->count; i++)
        if (slice_equal(comm, slice_head(slice_of(programs->items[i]), COMM_LENGTH)))
            return true;
    return false;
}

static struct slice read_status(pid_t thread)
{
    static char buffer[64 * KIB]; /* the masks come after a list of groups that can be long */
    return read_proc(thread, "status", buffer, sizeof buffer);
}

/* SigPnd:	0000000000000100 */
static bool read_mask(struct slice status, const char *label, uint64_t *mask)
{
    struct slice rest;
    if (!slice_cut(status, label, NULL, &rest))
        return false;
    const struct slice digits = slice_word(&rest);
    return slice_to_hex(slice_from(digits, digits.size - MIN(digits.size, 16)), mask);
}

/* Groups:	4 24 27 */
bool caller_has_group_or_privilege(pid_t thread, gid_t group)
{
    const struct slice status = read_status(thread);
    struct slice groups;
    uint64_t capabilities, number;
    if (!read_mask(status, "\nCapEff:", &capabilities) ||
        capabilities & (CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH)) ||
        !slice_cut(status, "\nGroups:", NULL, &groups) || !slice_cut(groups, "\n", &groups, NULL))
        return true;
    while (slice_to_u64(slice_word(&groups), &number))
        if (number == group)
            return true;
    return false;
}

bool caller_has_stop_signal(pid_t thread)
{
    const struct slice status = read_status(thread);
    uint64_t own, shared, blocked;
    if (!read_mask(status, "\nSigPnd:", &own) || !read_mask(status, "\nShdPnd:", &shared) ||
        !read_mask(status, "\nSigBlk:", &blocked))
        return true;
    const uint64_t stop_signals = SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) |
                                  SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGKILL);
    return (own | shared) & ~blocked & stop_signals;
}
