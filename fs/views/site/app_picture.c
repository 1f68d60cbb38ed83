/* apps/{app}/{when}/runs.svg: a dot for each run of a program, in a panel for each figure. Runs
 * with different numbers of processes are not alike, so each number has a colour. */
#include "fs/render/chart.h"
#include "fs/views/site/apps.h"
#include "resolvers/analysis/statistics.h"
#include "resolvers/site/app_runs.h"

#define PANEL_HEIGHT 120
#define CELL_SIZE 3       /* a square of this size gets one dot of each colour at most */
#define LEAST_IN_A_HALF 3 /* runs, for a median to be worth stating */

enum figure {
    FIGURE_RATE,
    FIGURE_TIME,
    FIGURE_BYTES,
    FIGURES,
};

static const struct {
    const char *title;
    enum axis_unit unit;
} figures[FIGURES] = {
    [FIGURE_RATE] = { "I/O rate", AXIS_BYTES_PER_S },
    [FIGURE_TIME] = { "I/O time", AXIS_SECONDS },
    [FIGURE_BYTES] = { "Data moved", AXIS_BYTES },
};

/* For the commonest numbers of processes, and then for all the others. */
static const char *const colours[] = { SVG_BLUE, SVG_VERMILION, SVG_GREEN, SVG_ORANGE, SVG_GREY };
#define OTHERS (COUNT_OF(colours) - 1)

struct point {
    int64_t start_s, processes;
    double values[FIGURES];
};

struct scale {
    int64_t processes;
    size_t runs;
};

struct picture {
    struct arena *arena;
    VEC(struct point) points;
    struct map by_processes;
    VEC(struct scale) scales; /* once all are there, the commonest first */
    struct window span;
    size_t without_rate, partial;
};

static int add_point(void *context, const struct app_run *run, UNUSED struct error *err)
{
    struct picture *picture = context;
    const double bytes = real_of(run->read_bytes) + real_of(run->write_bytes);
    *vec_push(picture->arena, &picture->points) =
        (struct point){ run->start_s, run->processes, { run->mib_per_s * MIB, run->io_s, bytes } };
    const size_t at = map_intern(picture->arena, &picture->by_processes,
                                 SLICE_OF_OBJECT(run->processes), picture->scales.count);
    if (at == picture->scales.count)
        vec_push(picture->arena, &picture->scales)->processes = run->processes;
    picture->scales.items[at].runs++;
    picture->span.start_s = MIN(picture->span.start_s, run->start_s);
    picture->span.end_s = MAX(picture->span.end_s, run->start_s);
    picture->without_rate += isnan(run->mib_per_s) != 0;
    picture->partial += run->partial_logs > 0;
    return 0;
}

static int commonest_first(const void *left, const void *right)
{
    const struct scale *a = left, *b = right;
    return a->runs != b->runs ? COMPARE(b->runs, a->runs) : COMPARE(b->processes, a->processes);
}

static size_t colour_of(const struct picture *picture, const struct point *point)
{
    size_t colour = 0;
    while (colour < OTHERS && picture->scales.items[colour].processes != point->processes)
        colour++;
    return colour;
}

static const char *counted(struct arena *arena, int64_t count, const char *noun, const char *ending)
{
    return arena_printf(arena, "%s %s%s", human_count(count).text, noun, count == 1 ? "" : ending);
}

static const char *median_text(struct arena *arena, enum figure figure, double *values,
                               size_t count)
{
    const double median = statistics_percentile(values, statistics_sort(values, count), 0.5);
    if (figure == FIGURE_TIME)
        return arena_strdup(arena, human_duration(median).text);
    return arena_printf(arena, "%s%s", human_bytes(median).text, figure == FIGURE_RATE ? "/s" : "");
}

/* The earlier half of the runs at the commonest scale against the later half; or NULL. */
static const char *trend_text(const struct picture *picture, enum figure figure)
{
    struct arena *arena = picture->arena;
    double *values = arena_array(arena, double, picture->scales.items->runs);
    size_t count = 0;
    vec_each(const struct point, point, &picture->points)
        if (colour_of(picture, point) == 0 && !isnan(point->values[figure]))
            values[count++] = point->values[figure];
    const size_t half = count / 2;
    if (half < LEAST_IN_A_HALF)
        return NULL;
    return arena_printf(arena, "median with %s: %s in the earlier half, %s in the later",
                        counted(arena, picture->scales.items->processes, "process", "es"),
                        median_text(arena, figure, values, half),
                        median_text(arena, figure, values + count - half, half));
}

static void draw_dots(const struct picture *picture, const struct panel *panel, enum figure figure,
                      size_t colour)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map taken = { 0 };
    struct out *out = &panel->svg->body;
    vec_each(const struct point, point, &picture->points) {
        if (colour_of(picture, point) != colour || isnan(point->values[figure]))
            continue;
        const double x = panel_x(panel, (double)point->start_s);
        const double y = panel_y(panel, point->values[figure]);
        const int cell[] = { (int)x / CELL_SIZE, (int)y / CELL_SIZE };
        if (!map_add(&scratch, &taken, SLICE_OF_OBJECT(cell)))
            continue;
        if (taken.count == 1)
            markup(out, "<path stroke='%s' stroke-width='7' stroke-linecap='round' d='",
                   colours[colour]);
        markup(out, "M%g %gh0", x, y);
    }
    if (taken.count > 0)
        markup(out, "'/>\n");
}

static struct panel draw_panel(struct svg *svg, const struct picture *picture, enum figure figure)
{
    const struct window span = picture->span;
    const int64_t margin_s = MAX((span.end_s - span.start_s) / 25, 5 * MINUTE_S);
    double peak = NAN;
    vec_each(const struct point, point, &picture->points)
        peak = fmax(peak, point->values[figure]);

    struct panel panel =
        panel_over_time(svg, figures[figure].title, trend_text(picture, figure), PANEL_HEIGHT,
                        (struct window){ span.start_s - margin_s, span.end_s + margin_s });
    panel.y_axis = axis_from_zero(peak, figures[figure].unit);
    panel_grid(&panel);
    for (size_t colour = COUNT_OF(colours); colour-- > 0;)
        draw_dots(picture, &panel, figure, colour);
    return panel;
}

static void explain(struct svg *svg, const struct picture *picture)
{
    struct arena *arena = picture->arena;
    struct legend_key keys[COUNT_OF(colours)];
    const size_t count = MIN(picture->scales.count, COUNT_OF(keys));
    for (size_t i = 0; i < count; i++) {
        const char *label = counted(arena, picture->scales.items[i].processes, "process", "es");
        keys[i] = (struct legend_key){ i < OTHERS ? label : "any other number", colours[i], 1 };
    }
    svg_legend(svg, keys, count);
    svg_caption(svg, "Each dot is a job, at the time when it started the program. The figures are "
                     "those of the highest layer that it used. Times are local.");
    if (picture->without_rate)
        svg_caption(svg, arena_printf(arena, "The rate of %s is unknown; see runs.csv.",
                                      counted(arena, (int64_t)picture->without_rate, "run", "s")));
    if (picture->partial)
        svg_caption(svg, arena_printf(arena, "Partial logs make the figures of %s too low.",
                                      counted(arena, (int64_t)picture->partial, "run", "s")));
}

static int runs_svg(struct view *view, struct out *out, struct error *err)
{
    struct arena *arena = view->arena;
    struct picture picture = { arena, .span = { INT64_MAX, INT64_MIN } };
    const char *app = view_app(view, err);
    if (!app || app_runs_each(view->req, app, view->window, add_point, &picture, err) < 0)
        return -1;
    if (picture.points.count == 0)
        return fail(err, ENOENT, "no job started the program in that window");
    vec_sort(&picture.scales, commonest_first);

    struct svg *svg = svg_new(
        arena, "runs", arena_printf(arena, "Runs of %s", shortened(arena, app, 60)),
        arena_printf(arena, "%s in %s", counted(arena, (int64_t)picture.points.count, "run", "s"),
                     window_text(arena, view->window)));
    struct panel last;
    for (enum figure figure = 0; figure < FIGURES; figure++)
        last = draw_panel(svg, &picture, figure);
    panel_label_x_axis(&last);
    explain(svg, &picture);
    return svg_finish(svg, out, err);
}

const struct route app_picture_routes[] = {
    { "apps/{app}/{when}/runs.svg", "a picture of whether it has got slower", .text = runs_svg },
    { 0 },
};
