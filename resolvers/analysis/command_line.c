#include "resolvers/analysis/command_line.h"

/* A program that runs another. Each member is a list of words, or NULL. */
struct runner {
    const char *names;
    const char *program; /* options whose value is the program */
    const char *code;    /* options whose value is code, so that there is no program */
    const char *valued;  /* other options that take a value */
    const char *joined;  /* options whose value, if they have one, is the rest of their word */
    const char *flags;   /* options without a value, and subcommands */
    enum {
        SYNTAX_LETTERS,  /* -uO is -u -O, and an unknown option has no value */
        SYNTAX_WORDS,    /* -server is one option, and an unknown one has no value */
        SYNTAX_LAUNCHER, /* likewise, but an unknown option has a value unless that is a script */
    } syntax;
};

static const struct runner runners[] = {
    { "python Python pypy ipython platform-python python-mpi", "-m", "-c",
      "-W -X -Q --check-hash-based-pycs" },
    { "perl", NULL, "-e -E", "-I", "-M -m -i -F -x -C -d -D -V" },
    { "ruby", NULL, "-e", "-I -r -C -E", "-i -F -x -W" },
    { "julia", "-m --module", "-e -E --eval --print",
      "-t -p -L -J -C -H --threads --procs --load --sysimage --cpu-target --home --machine-file "
      "--bind-to",
      "-O -g" },
    { "Rscript R", "-f --file", "-e --args", "-d -g", .syntax = SYNTAX_WORDS },
    { "java", "-jar -m --module", NULL,
      "-cp -classpath --class-path -p --module-path --add-modules --add-opens --add-exports "
      "--add-reads --patch-module --source",
      .syntax = SYNTAX_WORDS },

    { "torchrun torch.distributed.run torch.distributed.launch",
      .flags = "-m --module --standalone --no-python --no_python --run-path --run_path --use-env "
               "--use_env",
      .syntax = SYNTAX_LAUNCHER },
    { "deepspeed deepspeed.launcher.launch deepspeed.launcher.runner",
      .flags = "--module --no_python --no_local_rank --no_ssh --no_ssh_check --force_multi",
      .syntax = SYNTAX_LAUNCHER },
    { "accelerate accelerate.commands.launch",
      .flags = "launch -m --module --no_python --multi_gpu --cpu --use_deepspeed --use_fsdp",
      .syntax = SYNTAX_LAUNCHER },
    { "horovodrun", .flags = "--verbose --gloo --mpi --autotune", .syntax = SYNTAX_LAUNCHER },
    { "mpi4py mpi4py.run mpi4py.futures cProfile", "-m", "-c", "-rc -o -s --outfile --sort",
      .syntax = SYNTAX_WORDS },
};

/* Modules that libraries run as workers for the script that uses them. */
static const char worker_modules[] =
    "joblib.externals.loky.backend.popen_loky_posix mpi4py.futures.server";

static bool is_among(struct slice word, const char *list)
{
    for (struct slice rest = slice_of(list), item; (item = slice_word(&rest)).size > 0;)
        if (slice_equal(word, item))
            return true;
    return false;
}

/* python3.11 and python3.13t are python. */
static struct slice without_version(struct slice name)
{
    size_t end = name.size;
    if (end > 0 && strchr("dmt", name.data[end - 1]))
        end--;
    const size_t version_end = end;
    while (end > 0 && strchr("0123456789.", name.data[end - 1]))
        end--;
    return end < version_end && end > 1 ? slice_head(name, end) : name;
}

static const struct runner *runner_called(struct slice name)
{
    name = without_version(name);
    for (size_t i = 0; i < COUNT_OF(runners); i++)
        if (is_among(name, runners[i].names))
            return &runners[i];
    return NULL;
}

/* Python runs a folder by its __main__.py. */
static struct slice base_name(struct slice path)
{
    slice_eat_end(&path, "/__main__.py");
    while (slice_eat_end(&path, "/"))
        continue;
    slice_cut_last(path, "/", NULL, &path);
    return path;
}

static bool takes_value(const struct runner *runner, struct slice option)
{
    return is_among(option, runner->program) || is_among(option, runner->code) ||
           is_among(option, runner->valued);
}

/* Of --file=a.R gives --file, and of -uWerror gives -W, which is written to `letter`. `*value` is
 * the rest of the word. */
static struct slice split_option(const struct runner *runner, struct slice word,
                                 char letter[static 2], struct slice *value)
{
    *value = (struct slice){ 0 };
    if (runner->syntax != SYNTAX_LETTERS || slice_starts(word, "--")) {
        slice_cut(word, "=", &word, value);
        return word;
    }
    const struct slice option = { letter, 2 };
    letter[0] = '-';
    for (size_t at = 1; at < word.size; at++) {
        letter[1] = word.data[at];
        *value = slice_from(word, at + 1);
        if (takes_value(runner, option) || is_among(option, runner->joined))
            break;
    }
    return option;
}

static bool seems_to_take_value(const struct runner *runner, struct slice option, struct slice rest)
{
    const struct slice next = slice_word(&rest);
    return runner->syntax == SYNTAX_LAUNCHER && !slice_is(option, "--") &&
           !slice_starts(next, "-") && !slice_ends(next, ".py");
}

/* Takes words from `*rest` up to the program, and returns that; or nothing if there is none. */
static struct slice take_program(const struct runner *runner, struct slice *rest)
{
    for (struct slice word; (word = slice_word(rest)).size > 0 && !slice_is(word, "-");) {
        if (is_among(word, runner->flags))
            continue;
        if (!slice_starts(word, "-"))
            return word;

        char letter[2];
        struct slice value;
        const struct slice option = split_option(runner, word, letter, &value);
        if (is_among(option, runner->code))
            break;
        if (value.size == 0 &&
            (takes_value(runner, option) || seems_to_take_value(runner, option, *rest)))
            value = slice_word(rest);
        if (is_among(option, runner->program))
            return value;
    }
    return (struct slice){ 0 };
}

struct slice command_line_program(struct slice command)
{
    struct slice name = base_name(slice_word(&command));
    for (const struct runner *runner; (runner = runner_called(name));) {
        const struct slice inner = base_name(take_program(runner, &command));
        if (inner.size == 0 && runner->syntax == SYNTAX_LAUNCHER)
            break;
        name = inner;
    }
    return is_among(name, worker_modules) ? (struct slice){ 0 } : name;
}
