/* questions.h: the catalog's lookups. Each is defined beside the function that asks it. */
#pragma once

#include "resolvers/request/lookup.h"

enum catalog_question {
    CATALOG_ASK_JOB,
    CATALOG_ASK_ANY_LOG,
    CATALOG_ASK_DAYS,
    CATALOG_ASK_LOGS,
    CATALOG_ASK_USER,
    CATALOG_ASK_SIMILAR,
    CATALOG_QUESTIONS,
};

lookup_fn catalog_answer_job, catalog_answer_any_log, catalog_answer_days, catalog_answer_logs,
    catalog_answer_user, catalog_answer_similar;
