#include "resolvers/site/losses.h"

#include <math.h>

/* There are a few dozen codes at most. */
static void add_case(struct arena *arena, struct loss_list *list, const char *code,
                     double node_hours)
{
    size_t at = 0;
    while (at < list->count && strcmp(list->items[at].code, code) != 0)
        at++;
    if (at == list->count)
        *vec_push(arena, list) = (struct loss){ arena_strdup(arena, code), NAN };
    struct loss *loss = &list->items[at];
    loss->cases++;
    if (isnan(node_hours))
        loss->unpriced_cases++;
    else
        loss->node_hours = node_hours + (isnan(loss->node_hours) ? 0 : loss->node_hours);
}

/* The unknown come last. */
static int most_hours_first(double a, double b)
{
    return COMPARE(fmax(b, -1), fmax(a, -1));
}

static int by_loss(const void *left, const void *right)
{
    const struct loss *a = left, *b = right;
    const int order = most_hours_first(a->node_hours, b->node_hours);
    return order ? order : strcmp(a->code, b->code);
}

int losses_of_findings(struct arena *arena, struct waste *waste, struct losses *losses,
                       struct error *err)
{
    *losses = (struct losses){ 0 };
    struct waste_finding finding;
    int more;
    while ((more = waste_next_finding(waste, &finding, err)) > 0) {
        add_case(arena, &losses->by_code, finding.code, finding.node_hours);
        if (finding.node_hours > 0 && losses->costliest.count < LOSSES_FINDINGS_KEPT)
            *vec_push(arena, &losses->costliest) = (struct waste_finding){
                .jobid = arena_strdup(arena, finding.jobid),
                .user = arena_strdup(arena, finding.user),
                .app = arena_strdup(arena, finding.app),
                .title = arena_strdup(arena, finding.title),
                .node_hours = finding.node_hours,
                .start_s = finding.start_s,
            };
    }
    vec_sort(&losses->by_code, by_loss);
    return more;
}

struct loss_list losses_of_events(struct arena *arena, const struct events *events)
{
    struct loss_list list = { 0 };
    vec_each(const struct event, event, events)
        add_case(arena, &list, event->code, event->node_hours);
    vec_sort(&list, by_loss);
    return list;
}

static int earliest_first(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    int order = COMPARE(a->during.start_s, b->during.start_s);
    if (!order)
        order = strcmp(a->fs, b->fs);
    return order ? order : strcmp(a->code, b->code);
}

static int worst_first(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    int order = most_hours_first(a->node_hours, b->node_hours);
    if (!order)
        order = COMPARE(b->status, a->status);
    return order ? order : earliest_first(a, b);
}

struct events losses_worst_events(struct arena *arena, const struct events *all, size_t count)
{
    struct events worst = { 0 };
    vec_each(const struct event, event, all)
        *vec_push(arena, &worst) = *event;
    vec_sort(&worst, worst_first);
    worst.count = MIN(worst.count, count);
    vec_sort(&worst, earliest_first);
    return worst;
}
