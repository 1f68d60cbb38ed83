#include "resolvers/analysis/health/peers.h"

#define KEPT_ROUNDS 3
#define LEAST_LATENCY_S 1e-6 /* Lustre counts whole microseconds */

/* The mean request of one reading. */
struct mean_request {
    double latency_s; /* NAN if there were too few */
    double bytes;
};

struct peer_reading {
    size_t round; /* 0 for none */
    struct window during;
    struct mean_request kinds[REQUEST_KINDS];
};

struct peer {
    const char *name;
    struct peer_reading readings[KEPT_ROUNDS]; /* by the number of the round, modulo their count */
};

struct peers_round {
    VEC(size_t) members;  /* positions of targets, in order of time */
    struct window reach;  /* from the first member's start to the last one's end */
    struct window shared; /* three quarters of them start no later, and as many end no earlier */
    VEC(struct mean_request) sorted[REQUEST_KINDS];
};

static struct peers_round *round_of(const struct peers *peers, size_t round)
{
    return &peers->rounds[round % KEPT_ROUNDS];
}

static const struct peer_reading *reading_of(const struct peer *target, size_t round)
{
    const struct peer_reading *reading = &target->readings[round % KEPT_ROUNDS];
    return reading->round == round ? reading : NULL;
}

static int by_latency(const void *left, const void *right)
{
    const struct mean_request *a = left, *b = right;
    return a->latency_s != b->latency_s ? COMPARE(a->latency_s, b->latency_s)
                                        : COMPARE(a->bytes, b->bytes);
}

/* The upper median of the targets other than `target`, or NULL if none had enough requests. */
static const struct mean_request *median_peer(const struct peers *peers, size_t round,
                                              const struct peer *target, enum request_kind kind)
{
    const struct peer_reading *own = reading_of(target, round);
    const bool is_among = own && !isnan(own->kinds[kind].latency_s);
    const size_t others = round_of(peers, round)->sorted[kind].count - is_among;
    if (others == 0)
        return NULL;
    const struct mean_request *middle = &round_of(peers, round)->sorted[kind].items[others / 2];
    return is_among && by_latency(middle, &own->kinds[kind]) >= 0 ? middle + 1 : middle;
}

/* The time that a peer would take over the target's request. A larger request may take longer in
 * proportion, and a smaller one is not expected to be quicker. */
static double expected_s(const struct mean_request *peer, const struct mean_request *own)
{
    const double times = peer->bytes > 0 ? fmax(own->bytes / peer->bytes, 1) : 1;
    return fmax(peer->latency_s, LEAST_LATENCY_S) * times;
}

static void judge(const struct peers *peers, size_t round, const struct peer *target)
{
    static const char *const kind_names[REQUEST_KINDS] = { "read", "write", "metadata operation" };
    const struct peer_reading *reading = reading_of(target, round);
    const struct window during = reading->during;
    struct window covered = round_of(peers, round)->shared;
    double peers_s[REQUEST_KINDS] = { NAN, NAN, NAN };
    for (size_t near = round - 1; near <= round + 1; near++) {
        const struct peers_round *other = round_of(peers, near);
        if (!other->members.count || !window_overlaps(other->reach, during))
            continue;
        covered = (struct window){ MIN(covered.start_s, other->shared.start_s),
                                   MAX(covered.end_s, other->shared.end_s) };
        for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++) {
            const struct mean_request *peer = median_peer(peers, near, target, kind);
            if (peer)
                peers_s[kind] = fmax(peers_s[kind], expected_s(peer, &reading->kinds[kind]));
        }
    }

    /* The peers may have been as slow in a part of its time that their readings do not cover. */
    const int64_t span_s = during.end_s - during.start_s, slack_s = span_s / 10;
    if (during.start_s < covered.start_s - slack_s || during.end_s > covered.end_s + slack_s)
        return;

    struct health_observation worst = { during.end_s, NAN, target->name, .span_s = span_s };
    for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++) {
        const double latency_s = reading->kinds[kind].latency_s;
        const bool is_quick = latency_s * 1000 < (double)peers->limits->slow_latency_ms;
        const double ratio = latency_s / peers_s[kind], value = is_quick ? fmin(ratio, 1) : ratio;
        if (isnan(ratio) || value <= worst.value)
            continue;
        worst.value = value;
        worst.left = latency_s;
        worst.reference = peers_s[kind];
        worst.detail = kind_names[kind];
    }
    if (!isnan(worst.value))
        peers->use(peers->context, &worst);
}

/* The interval of one member of the round that is being gathered. */
static struct window time_of(const struct peers *peers, size_t member)
{
    const size_t target = round_of(peers, peers->round)->members.items[member];
    return peers->targets.items[target].readings[peers->round % KEPT_ROUNDS].during;
}

/* With this round whole, the one before it can be judged. */
static void end_round(struct peers *peers)
{
    struct peers_round *round = round_of(peers, peers->round);
    for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++)
        vec_sort(&round->sorted[kind], by_latency);
    if (round->members.count) {
        const size_t last = round->members.count - 1;
        round->reach = (struct window){ time_of(peers, 0).start_s, time_of(peers, last).end_s };
        round->shared = (struct window){ time_of(peers, last - (last / 4)).start_s,
                                         time_of(peers, last / 4).end_s };
    }
    vec_each(const size_t, member, &round_of(peers, peers->round - 1)->members)
        judge(peers, peers->round - 1, &peers->targets.items[*member]);

    struct peers_round *next = round_of(peers, ++peers->round);
    next->members.count = 0;
    for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++)
        next->sorted[kind].count = 0;
}

void peers_add(struct peers *peers, const struct target_latency *reading)
{
    struct arena *arena = peers->arena;
    if (!peers->rounds) {
        peers->rounds = arena_array(arena, struct peers_round, KEPT_ROUNDS);
        peers->round = KEPT_ROUNDS;
    }
    const size_t at =
        map_intern(arena, &peers->positions, slice_of(reading->name), peers->targets.count);
    if (at == peers->targets.count)
        vec_push(arena, &peers->targets)->name = arena_strdup(arena, reading->name);
    struct peer *target = &peers->targets.items[at];
    if (reading_of(target, peers->round))
        end_round(peers);

    struct peers_round *round = round_of(peers, peers->round);
    struct peer_reading *kept = &target->readings[peers->round % KEPT_ROUNDS];
    *kept = (struct peer_reading){ peers->round, reading->during };
    *vec_push(arena, &round->members) = at;
    for (enum request_kind kind = 0; kind < REQUEST_KINDS; kind++) {
        const struct request_times times = reading->kinds[kind];
        kept->kinds[kind] = (struct mean_request){ NAN };
        if (times.requests < fmax((double)peers->limits->slow_requests, 1))
            continue;
        kept->kinds[kind] =
            (struct mean_request){ mean_latency_s(times), times.bytes / times.requests };
        *vec_push(arena, &round->sorted[kind]) = kept->kinds[kind];
    }
}

void peers_finish(struct peers *peers)
{
    for (int i = 0; i < 2 && peers->rounds; i++)
        end_round(peers);
}
