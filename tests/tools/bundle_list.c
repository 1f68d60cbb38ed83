/* bundle_list PATH: prints the path, mtime and first line of each member. */
#include "common/bundle.h"

#include <inttypes.h>
#include <stdio.h>

static int list(const char *path, struct error *err)
{
    AUTO_BUNDLE struct bundle *bundle = bundle_open(path, (struct bundle_options){ 0 });
    struct bundle_member member;
    int status;
    while ((status = bundle_next(bundle, &member, err)) > 0) {
        struct slice line = { 0 };
        if (input_line(member.in, &line, err) < 0)
            return -1;
        printf("%s %" PRId64 " %.*s\n", member.path, member.mtime_s, SLICE_ARG(line));
    }
    return status;
}

int main(int argc, char **argv)
{
    struct error err = { EINVAL, "usage: bundle_list PATH" };
    if (argc == 2 && list(argv[1], &err) == 0)
        return 0;
    fprintf(stderr, "%s: %s\n", strerror(err.code), err.text);
    return 1;
}
