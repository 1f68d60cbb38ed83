#include "fs/views/pictures/event_marks.h"

#define LONGEST_WINDOW_S (INT64_C(62) * DAY_S) /* every day of it is judged */
#define SUBJECTS_NAMED 4
#define LANE_HEIGHT 18
#define LEAST_WIDTH 2.0 /* of a mark, so that one sample can be seen */

static const char *const status_colours[HEALTH_STATUSES] = {
    [HEALTH_OK] = SVG_GREEN,
    [HEALTH_WARN] = SVG_ORANGE,
    [HEALTH_UNKNOWN] = SVG_GREY,
    [HEALTH_CRIT] = SVG_VERMILION,
};

const char *events_to_show(struct request *req, const char *fs, struct window window,
                           struct events *events)
{
    struct error err;
    if (MIN(window.end_s, req->now_s) - window.start_s > LONGEST_WINDOW_S)
        return "the window is over two months long; events.csv has them";
    if (events_of_fs(req, fs, window, events, &err) == 0)
        return NULL;
    request_do_without(req, &err);
    *events = (struct events){ 0 };
    return "they could not be found (errors.log has the cause)";
}

const char *event_subjects_text(struct arena *arena, const struct event *event)
{
    const struct names named = { event->subjects.items,
                                 MIN(event->subjects.count, SUBJECTS_NAMED) };
    const size_t more = event->subjects.count - named.count;
    const char *list = named.count ? names_join(arena, &named, " ") : NULL;
    return more ? arena_printf(arena, "%s and %zu more", list, more) : list;
}

static bool is_shown(const struct panel *panel, const struct event *event)
{
    return (double)event->during.start_s < panel->x_axis.high &&
           (double)event->during.end_s >= panel->x_axis.low;
}

/* As high as the panel. */
static struct box box_of(const struct panel *panel, const struct event *event)
{
    const double x = panel_x(panel, (double)event->during.start_s);
    const double width = panel_x(panel, (double)event->during.end_s) - x;
    return (struct box){ x, panel->box.y, fmax(width, LEAST_WIDTH), panel->box.height };
}

/* The code is written before the lane's first mark or after its last, or else over them. */
static void draw_lane(const struct panel *panel, const struct events *events, const char *code,
                      double y)
{
    struct svg *svg = panel->svg;
    const double panel_right = panel->box.x + panel->box.width;
    double left = panel_right, right = panel->box.x;
    vec_each(const struct event, event, events) {
        if (!is_shown(panel, event) || strcmp(event->code, code) != 0)
            continue;
        const struct box box = box_of(panel, event);
        svg_box(svg, (struct box){ box.x, y + 2, box.width, LANE_HEIGHT - 4 },
                status_colours[event->status], event->status == HEALTH_CRIT ? 0.9 : 0.5);
        left = fmin(left, box.x);
        right = fmax(right, box.x + box.width);
    }
    const double needed = (SVG_CHARACTER_WIDTH * (double)strlen(code)) + 8;
    if (left - panel->box.x >= needed)
        svg_text(svg, left - 4, y + 13, TEXT_TO_LEFT, code);
    else
        svg_text(svg, (panel_right - right >= needed ? right : left) + 4, y + 13, 0, code);
}

void events_draw_lanes(struct svg *svg, const struct events *events, struct window window)
{
    const struct panel frame = { svg, .x_axis = { (double)window.start_s, (double)window.end_s } };
    struct names codes = { 0 };
    vec_each(const struct event, event, events)
        if (is_shown(&frame, event) && !names_contain(&codes, event->code))
            names_add(svg->arena, &codes, event->code);
    if (codes.count == 0)
        return;
    const struct panel panel =
        panel_over_time(svg, "Events", "orange is WARN, red CRIT and grey UNKNOWN; see events.csv",
                        (double)codes.count * LANE_HEIGHT, window);
    panel_grid(&panel);
    for (size_t i = 0; i < codes.count; i++)
        draw_lane(&panel, events, codes.items[i], panel.box.y + ((double)i * LANE_HEIGHT));
}

void events_shade_surges(const struct panel *panel, const struct events *events, const char *code)
{
    vec_each(const struct event, event, events)
        if (is_shown(panel, event) && strcmp(event->code, code) == 0)
            svg_box(panel->svg, box_of(panel, event), status_colours[event->status], 0.15);
}
