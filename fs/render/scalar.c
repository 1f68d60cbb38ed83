#include "fs/render/scalar.h"

void csv_scalar(struct csv *csv, struct scalar value)
{
    if (value.kind == SCALAR_TEXT)
        csv_text(csv, value.text);
    else if (value.kind == SCALAR_BOOL)
        csv_bool(csv, value.integer);
    else if (value.kind == SCALAR_INT)
        csv_int(csv, value.integer);
    else
        csv_real(csv, scalar_to_real(value));
}

void json_scalar(struct json *json, const char *key, struct scalar value)
{
    if (value.kind == SCALAR_TEXT)
        json_text(json, key, value.text);
    else if (value.kind == SCALAR_BOOL)
        json_bool(json, key, value.integer);
    else if (value.kind == SCALAR_INT)
        json_int(json, key, value.integer);
    else
        json_real(json, key, scalar_to_real(value));
}
