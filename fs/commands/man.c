/* The man pages, in man(7) markup. */
#include "fs/commands/help.h"
#include "resolvers/config/source.h"

/* One line in which nothing is a request or an escape, and `code` is bold. */
static void write_text(struct out *out, const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
        ['"'] = "\\(dq", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    out_str(out, "\\&");
    for (bool is_code = false; *text; text++) {
        const unsigned char c = (unsigned char)*text;
        if (c == '`')
            out_str(out, (is_code = !is_code) ? "\\fB" : "\\fR");
        else if (c < COUNT_OF(escapes) && escapes[c])
            out_str(out, escapes[c]);
        else
            out_char(out, *text);
    }
    out_char(out, '\n');
}

static void write_request(struct out *out, const char *request, const char *text)
{
    out_printf(out, ".%s\n", request);
    write_text(out, text);
}

static void write_item(struct out *out, const char *term, const char *meaning)
{
    write_request(out, "TP", term);
    write_text(out, meaning);
}

static void write_section(struct out *out, const char *title, const struct pair *items)
{
    out_printf(out, ".SH %s\n", title);
    for (; items->text; items++)
        if (items->key)
            write_item(out, items->key, items->text);
        else
            write_request(out, "PP", items->text);
}

#define SECTION(out, title, ...) \
    write_section(out, title, (const struct pair[]){ __VA_ARGS__, { 0 } })

static void write_head(struct out *out, const char *name, int section, const char *purpose)
{
    out_printf(out, ".TH %s %d \"\" \"tokiofs " TOKIOFS_VERSION "\"\n.nh\n.ad l\n", name, section);
    out_printf(out, ".SH NAME\n%s \\- %s\n", name, purpose);
}

static const char *sentence(struct out *out, const char *doc)
{
    char *text = arena_printf(out->arena, "%s.", doc);
    if (*text >= 'a' && *text <= 'z')
        *text = (char)(*text - 'a' + 'A');
    return text;
}

static void write_flags(struct out *out, const struct flag *flags)
{
    for (; flags && flags->name; flags++) {
        const char *letter =
            flags->letter ? arena_printf(out->arena, "`-%c`, ", flags->letter) : "";
        write_item(out,
                   arena_printf(out->arena, "%s`--%s` %s", letter, flags->name,
                                flags->value ? flags->value : ""),
                   sentence(out, flags->doc));
    }
}

static void write_commands(struct out *out)
{
    out_str(out, ".SH COMMANDS\n");
    for (size_t i = 0; commands[i]; i++) {
        const struct command *command = commands[i];
        write_item(out,
                   arena_printf(out->arena, "`tokiofs %s` %s", command->name, command->operands),
                   sentence(out, command->doc));
        out_str(out, ".RS\n");
        write_flags(out, command->flags);
        for (size_t t = 0; command == &help_command && help_topics[t].name; t++)
            write_item(out, arena_printf(out->arena, "`%s`", help_topics[t].name),
                       sentence(out, help_topics[t].doc));
        out_str(out, ".RE\n");
    }
}

static void write_config_search(struct out *out)
{
    SECTION(out, "FILES",
            { NULL, "The config is the first of `-c` FILE, $TOKIOFS_CONFIG, $PYTOKIO_CONFIG, "
                    "$XDG_CONFIG_HOME/tokiofs/tokiofs.conf (in ~/.config by default) and "
                    "/etc/tokiofs.conf." },
            { NULL, "The cache is $TOKIOFS_CACHE_DIR, or `cache_dir`, or /var/tmp/tokiofs-$UID. It "
                    "is always safe to delete." });
}

void man_write_program(struct out *out)
{
    write_head(out, "tokiofs", 1, "an HPC centre's I/O telemetry as ordinary files");
    SECTION(out, "SYNOPSIS", { NULL, "`tokiofs` COMMAND [OPTIONS] ..." });
    SECTION(
        out, "DESCRIPTION",
        { NULL, "tokiofs shows Darshan logs, scheduler records and file-system monitoring as a "
                "read-only tree of CSV, JSON, text and pictures. The data stays where it is, and "
                "a file is made when it is first read. README.txt, at the top of the tree, "
                "explains every path." },
        { NULL, "A file is whole and right, or reading it fails. The reason is then in the job's "
                "errors.log or in status/errors.log, and `tokiofs cat` prints it." });
    write_commands(out);
    SECTION(out, "OPTIONS",
            { NULL, "`tokiofs --version` prints the version, and which optional libraries this "
                    "build has. Every command takes `--help`, and all that read a site take:" });
    write_flags(out, site_flags);
    SECTION(out, "SIGNALS",
            { "`SIGHUP`", "A mount reloads its config, and keeps the old one if the new is bad." },
            { "`SIGTERM`, `SIGINT`", "A mount takes itself off and exits." });
    SECTION(out, "EXIT STATUS", { NULL, "0 on success, 1 on failure, 2 on misuse." },
            { NULL,
              "`tokiofs health` is a monitoring plugin, and exits with 0 for OK, 1 for WARNING, "
              "2 for CRITICAL and 3 for UNKNOWN. Misuse, a bad config and a timeout are "
              "UNKNOWN." });
    write_config_search(out);
    SECTION(
        out, "EXAMPLES",
        { "`tokiofs mount --darshan /var/log/darshan mnt`", "Mount a folder of logs." },
        { "`tokiofs cat jobs/4478544/diagnosis.txt`", "Ask why a job was slow, with no mount." },
        { "`tokiofs compare before.darshan after.darshan`", "Ask whether a change helped." },
        { "`tokiofs health scratch`", "Check a file system, as Nagios or Icinga would." },
        { "`fusermount3 -u mnt`", "Unmount." });
    SECTION(out, "SEE ALSO",
            { NULL,
              "`tokiofs.conf`(5), `mount.tokiofs`(8), `tokiofs-collect`(1), `tokiofs-try`(1), "
              "`tokiofs-demo`(1), and the manual in share/doc/tokiofs." });
}

static void write_settings(struct out *out, const char *title, const char *doc,
                           const struct setting *settings)
{
    if (!settings || !settings->key)
        return;
    out_printf(out, ".SS %s\n", title);
    write_text(out, arena_printf(out->arena, "For %s.", doc));
    for (; settings->key; settings++) {
        write_item(out, arena_printf(out->arena, "`%s`", settings->key),
                   arena_printf(out->arena, "%s.", settings->doc));
        if (settings->fallback)
            write_text(out, arena_printf(out->arena, "Default: `%s`", settings->fallback));
    }
}

void man_write_config(struct out *out)
{
    write_head(out, "tokiofs.conf", 5, "where a site keeps its I/O telemetry");
    SECTION(out, "DESCRIPTION",
            { NULL,
              "A file that starts with `{` is JSON, with comments and trailing commas allowed; "
              "any other is YAML. Every key is optional, and pytokio's site.json works "
              "unchanged. Run `tokiofs check` after each change." });
    SECTION(out, "VALUES", { "duration", "`30` (seconds), `250ms`, `5m`, `1h`, `7d`." },
            { "size", "`1048576`, `512M`, `10GiB`; units are powers of 1024." },
            { "path", "Relative to the config's folder; `~/` is the home folder." },
            { "command", "A line or a list of words; no shell is involved." },
            { "template",
              "For keys that end in `_files` or `_dirs`: a path with `strftime`(3) "
              "fields and wildcards, a list of those to be tried in order, or an object "
              "with one for each file system, system or site." });
    out_str(out, ".SH KEYS\n");
    write_settings(out, "general", "the site and the mount as a whole", config_settings);
    for (size_t i = 0; sources[i]; i++)
        write_settings(out, sources[i]->name, provider_source_doc(out->arena, sources[i]),
                       sources[i]->settings);
    write_config_search(out);
    SECTION(out, "SEE ALSO",
            { NULL, "`tokiofs`(1), and the example tokiofs.conf in share/doc/tokiofs." });
}
