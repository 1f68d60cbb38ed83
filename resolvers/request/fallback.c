#include "resolvers/request/fallback.h"

void fallback_failed(struct fallback *fallback, const struct error *err)
{
    if (fallback->has_failed)
        request_do_without(fallback->req, err);
    else
        fallback->first = *err;
    fallback->has_failed = true;
}

int fallback_finish(const struct fallback *fallback, bool is_answered, struct error *err)
{
    if (fallback->has_failed && !is_answered) {
        *err = fallback->first;
        return -1;
    }
    if (fallback->has_failed)
        request_do_without(fallback->req, &fallback->first);
    return 0;
}
