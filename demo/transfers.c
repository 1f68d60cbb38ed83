#include "demo/transfers.h"

#include "demo/noise.h"

#define TRANSFERS_PER_DAY 48

struct wan_transfers transfers_of_day(struct arena *arena, const struct scenario *scenario,
                                      int32_t day)
{
    const struct window window = day_window(day);
    const int64_t slot_s = (window.end_s - window.start_s) / TRANSFERS_PER_DAY;
    struct wan_transfers transfers = { 0 };
    for (int64_t i = 0; i < TRANSFERS_PER_DAY; i++) {
        const uint64_t noise = noise_mix(noise_mix(noise_for(scenario->noise, "globus"), day), i);
        const int64_t bytes = (int64_t)(4e9 * noise_skewed(noise_for(noise, "size"))) + 1;
        const int64_t length_s = 1 + (bytes / noise_int(noise_for(noise, "rate"), 200 * MIB, GIB));
        const int64_t start_s =
            window.start_s + (i * slot_s) + noise_int(noise, 0, slot_s - length_s - 1);
        if (start_s + length_s < scenario->window.end_s)
            *vec_push(arena, &transfers) = (struct wan_transfer){
                .noise = noise,
                .user = (int)noise_int(noise_for(noise, "user"), 1, 9),
                .is_inbound = noise_for(noise, "direction") % 3 == 0,
                .bytes = bytes,
                .window = { start_s, start_s + length_s },
            };
    }
    return transfers;
}

void transfers_flows(struct arena *arena, const struct scenario *scenario, int32_t day,
                     struct flows *flows)
{
    const struct wan_transfers transfers = transfers_of_day(arena, scenario, day);
    const int disks = scenario->filesystems[FS_PROJECT].targets;
    vec_each(const struct wan_transfer, transfer, &transfers)
        for (int disk = 0; disk < disks; disk++)
            *vec_push(arena, flows) =
                (struct flow){ transfer->is_inbound ? FLOW_WRITE : FLOW_READ, disk,
                               transfer->window, (transfer->bytes + disk) / disks };
}
