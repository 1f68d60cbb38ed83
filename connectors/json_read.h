/* json_read.h: JSON from a source, parsed by cJSON without losing digits.
 *
 * cJSON holds numbers as doubles, so an integer too long for one is kept as a string of its digits.
 * The functions for numbers take numerals in strings too, which is also how log shippers often
 * store them. All take NULL, and give the missing value for an item of the wrong kind. */
#pragma once

#include "common/out.h"

#include <cJSON.h>

#define JSON_READ_MAX_VALUES 4000000
#define JSON_READ_MAX_DEPTH 64

/* All of `text` as one value. Fails with EIO, or EFBIG past the limits, in a sentence for the
 * caller to put a name before. */
cJSON *json_parse(struct slice text, struct error *err);

void json_free(cJSON **root); /* accepts NULL */
#define AUTO_JSON CLEANUP(json_free)

const cJSON *json_get(const cJSON *object, const char *key); /* NULL if absent or null */

const char *json_as_text(const cJSON *item);
int64_t json_as_int(const cJSON *item); /* MISSING for a fraction, too */
double json_as_real(const cJSON *item); /* finite, or NAN */

/* Writes `item` on one line. Unlike cJSON's printer, it keeps every bit of a double. */
void json_print(struct out *out, const cJSON *item);
void json_print_text(struct out *out, const char *text); /* as a JSON string */
