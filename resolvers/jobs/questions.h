/* questions.h: the lookups of jobs. Each is defined beside the function that asks it. */
#pragma once

#include "resolvers/request/lookup.h"

extern const struct source jobs_source;

enum jobs_question {
    JOBS_ASK_JOB,
    JOBS_ASK_OVERLAPPING,
    JOBS_ASK_MATCHING,
    JOBS_ASK_CONCURRENT,
    JOBS_QUESTIONS,
};

lookup_fn jobs_answer_job, jobs_answer_overlapping, jobs_answer_matching, jobs_answer_concurrent;
