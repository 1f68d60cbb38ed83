#include "resolvers/request/recorder.h"

#include <inttypes.h>

bool recorder_add_key(struct recorder *recorder, struct slice key)
{
    return map_add(recorder->arena, &recorder->keys, key);
}

void recorder_add_path(struct request *req, const char *place)
{
    struct recorder *recorder = req->recorder;
    if (recorder && place && *place == '/' && recorder_add_key(recorder, slice_of(place)))
        names_add(recorder->arena, &recorder->paths, arena_strdup(recorder->arena, place));
}

void recorder_add_dated_file(struct request *req, const char *path, bool is_of_all_time)
{
    struct recorder *recorder = req->recorder;
    if (recorder)
        map_add(recorder->arena, is_of_all_time ? &recorder->listed : &recorder->sought,
                slice_of(path));
}

bool recorder_only_listed(const struct recorder *recorder, const char *path)
{
    return map_find(&recorder->listed, slice_of(path)) != MAP_ABSENT &&
           map_find(&recorder->sought, slice_of(path)) == MAP_ABSENT;
}

void recorder_add_span(struct request *req, struct recorded_span span)
{
    struct recorder *recorder = req->recorder;
    if (!recorder)
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    const char *key = arena_printf(&scratch, "span %s %" PRId64 " %" PRId64 " %s", span.provider,
                                   span.window.start_s, span.window.end_s, span.fs);
    if (!recorder_add_key(recorder, slice_of(key)))
        return;
    span.fs = arena_strdup(recorder->arena, span.fs);
    *vec_push(recorder->arena, &recorder->spans) = span;
}

void recorder_add_gap(struct recorder *recorder, const char *message)
{
    char *gap = recorder ? error_unmark(arena_strdup(recorder->arena, message)) : NULL;
    if (gap && !names_contain(&recorder->gaps, gap))
        names_add(recorder->arena, &recorder->gaps, gap);
}
