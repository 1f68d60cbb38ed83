/* json.h: documents as indented JSON, one key a line, written as they are described.
 *
 * `key` names the member within an object, and is NULL in an array and at the top. MISSING, NAN,
 * infinities and NULL all give null. Malformed UTF-8 becomes U+FFFD. */
#pragma once

#include "common/calendar.h"
#include "common/out.h"

#define JSON_MAX_DEPTH 32

struct json {
    struct out *out;
    size_t depth;
    char closers[JSON_MAX_DEPTH];
    bool is_empty; /* the innermost object or array */
};

void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
void json_end(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_int(struct json *json, const char *key, int64_t value);
void json_u64(struct json *json, const char *key, uint64_t value);
void json_real(struct json *json, const char *key, double value);
void json_time(struct json *json, const char *key, int64_t at_s); /* ISO 8601 */
void json_text(struct json *json, const char *key, const char *text);
void json_slice(struct json *json, const char *key, struct slice text);
void json_names(struct json *json, const char *key, const struct names *names); /* as an array */
