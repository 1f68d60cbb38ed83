/* The part of a job's report that gives what the servers measured while it ran. */
#include "fs/views/pictures/report_job.h"

#include "resolvers/storage/kind.h"

static void put_share(const struct report *report, const struct coverage *coverage)
{
    if (isnan(coverage->factor))
        return;
    html_paragraph(
        report->out,
        arena_printf(report->arena, "This job moved %s of the %s that %s (%s).",
                     human_bytes(coverage->own_bytes).text, human_bytes(coverage->all_bytes).text,
                     coverage->is_from_jobstats ? "job_stats counted for all jobs"
                                                : "were counted for all users",
                     figure_text(report->arena, COLUMN_PERCENT, 100 * coverage->factor)));
}

static void put_fullness(const struct report *report, const struct job_summary *summary)
{
    struct arena *arena = report->arena;
    const struct fullness_sample *sample = &summary->fullness;
    const struct fullness_summary data = fullness_summarize(sample, TARGET_DATA);
    if (!data.most) {
        const char *gap = summary->gaps[SUMMARY_FULLNESS];
        report_omit(report, "its fullness", gap ? gap : "its last sample has no figures");
        return;
    }
    const char *at = figure_text(arena, COLUMN_TIME, real_of(sample->at_s));
    html_paragraph(
        report->out,
        sample->parts == PARTS_WHOLE
            ? arena_printf(arena, "It was %.1f%% full at %s.", data.used_pct, at)
            : arena_printf(
                  arena,
                  in_words_of(arena, storage_kind_of_sample(sample),
                              "The OSTs were %.1f%% full at %s; the fullest, %s, was at %.1f%%."),
                  data.used_pct, at, data.most->id.name, fullness_pct(data.most)));
}

/* A little of the time before and after shows what the job changed. */
static struct window with_margins(struct window window)
{
    const int64_t margin_s = MAX((window.end_s - window.start_s) / 4, 2 * MINUTE_S);
    return (struct window){ window.start_s - margin_s, window.end_s + margin_s };
}

static void put_traffic(const struct report *report, const struct job_summary *summary)
{
    const struct plot_query query = picture_query(summary->fs, with_margins(summary->window));
    struct error err;
    struct traffic_plot plot;
    if (traffic_plot_load(report->req, &query, true, &plot, &err) < 0) {
        report_do_without(report, "its traffic", "no time series covers the job", &err);
        return;
    }
    if (summary_has(summary, SUMMARY_SERIES))
        report_series_facts(report, summary->fs, &summary->series);
    else
        report_omit(report, "its totals", summary->gaps[SUMMARY_SERIES]);
    report_picture(report, io_picture(report->arena, summary->fs, &plot, &summary->window));
    report_picture(report, targets_picture(report->arena, summary->fs, &plot, &summary->window));
}

static const char *why_no_filesystem(const struct report *report, const struct job_summary *summary)
{
    struct darshan_biggest read, written;
    darshan_biggest_mounts(&summary->logs, &read, &written);
    const char *mount =
        (uint64_t)written.mount_bytes > (uint64_t)read.mount_bytes ? written.mount : read.mount;
    if (!mount || *mount != '/')
        return "no source says that the job used one of the site's file systems";
    return arena_printf(report->arena, "the site's config names no file system at %s",
                        shortened(report->arena, mount, LONGEST_PATH));
}

void report_servers(const struct report *report, const struct job_summary *summary)
{
    html_heading(report->out, "filesystem",
                 arena_printf(report->arena, "The file system%s%s during the job",
                              summary->fs ? " " : "", summary->fs ? summary->fs : ""));
    if (summary->no_window || !summary->fs) {
        report_omit(report, "this part",
                    summary->no_window ? summary->no_window : why_no_filesystem(report, summary));
        return;
    }
    put_share(report, &summary->coverage);
    put_fullness(report, summary);
    put_traffic(report, summary);
}
