/* scalar.h: values whose type only their source knows, as cells and members. */
#pragma once

#include "common/scalar.h"
#include "fs/render/csv.h"
#include "fs/render/json.h"

void csv_scalar(struct csv *csv, struct scalar value);
void json_scalar(struct json *json, const char *key, struct scalar value);
