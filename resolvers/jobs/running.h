/* running.h: the jobs that are running now, as far as the schedulers' records tell. */
#pragma once

#include "resolvers/request/request.h"

/* Appends their ids, with one for each task of an array, and sorts them. */
int jobs_running(struct request *req, struct names *ids, struct error *err);

/* Whether some part of the job called `name` is running. */
int job_is_running(struct request *req, const char *name, struct error *err);

/* In many.c. Tells the providers that each of these ids will soon be looked up. */
void jobs_were_listed(struct request *req, const struct names *ids);
