#include "connectors/pbs/accounting_keys.h"

/* clang-format off */
enum key {
    USER, ACCOUNT, PROJECT, JOBNAME, QUEUE, CTIME, QTIME, START, OWNER, ARRAY_INDICES, EXEC_HOST,
    NCPUS, WALLTIME, SLOTS, END, EXIT_STATUS, KEYS
};

static const char *const names[KEYS] = {
    "user", "account", "project", "jobname", "queue", "ctime", "qtime", "start", "owner",
    "array_indices", "exec_host", "Resource_List.ncpus", "Resource_List.walltime",
    "total_execution_slots", "end", "Exit_status",
};
/* clang-format on */

/* The words that have one key, by their values. */
struct uses {
    size_t count, count_after; /* in all, and after the first ctime */
    struct slice first, last;
    struct slice before, after; /* the nearest on each side of that ctime */
};

struct words {
    struct slice text;
    struct uses of[KEYS];
    const char *resources; /* where the first one starts, or the end of the text */
};

static bool has(struct slice text, const char *part)
{
    return slice_cut(text, part, NULL, NULL);
}

static struct slice text_from(const struct words *words, const char *start)
{
    return slice_from(words->text, (size_t)(start - words->text.data));
}

/* Takes the value that `text` starts with, if it is in quotes that are closed before a blank. */
static bool take_quoted(struct slice *text, struct slice *value)
{
    const char quote[] = { *text->data, '\0' }, closing[] = { *text->data, ' ', '\0' };
    *value = slice_from(*text, 1);
    if (slice_cut(*value, closing, value, text))
        return true;
    *text = (struct slice){ 0 };
    return slice_eat_end(value, quote);
}

/* PBS puts every account in quotes, so all that comes before the next quote is the user's. Torque
 * adds none, so there the quote is the user's too, and may be meant to hide the server's keys. */
static struct slice skip_account(struct slice text)
{
    struct slice account, rest;
    const bool is_quoted = slice_eat(&text, "\"") && slice_cut(text, "\"", &account, &rest);
    return is_quoted && !has(account, " owner=") ? rest : text;
}

static void add_use(struct uses *uses, struct slice value, bool is_after)
{
    if (uses->count++ == 0)
        uses->first = value;
    uses->last = value;
    if (!is_after)
        uses->before = value;
    else if (uses->count_after++ == 0)
        uses->after = value;
}

/* Pays no heed to other quotes, since the user can open and close them at will. */
static void find_words(struct words *words)
{
    struct slice rest = words->text, name, value;
    const char *const end = words->resources = rest.data + rest.size;
    for (struct slice word; (word = slice_word(&rest)).size > 0;) {
        if (!slice_cut(word, "=", &name, &value))
            continue;
        if (words->resources == end && slice_starts(name, "Resource_List."))
            words->resources = name.data;
        enum key key = 0;
        while (key < KEYS && (*name.data != *names[key] || !slice_is(name, names[key])))
            key++;
        if (key == KEYS)
            continue;
        add_use(&words->of[key], value, words->of[CTIME].count > 0);
        if (key == ACCOUNT && words->of[ACCOUNT].count == 1 && words->of[PROJECT].count == 0 &&
            words->of[CTIME].count == 0 && slice_starts(value, "\""))
            rest = skip_account(text_from(words, value.data));
    }
}

static struct slice only(const struct uses *uses)
{
    return uses->count == 1 ? uses->first : (struct slice){ 0 };
}

/* A key that the server writes next to ctime. */
static struct slice middle(const struct words *words, enum key key)
{
    const struct uses *uses = &words->of[key];
    if (uses->count == 1 || words->of[CTIME].count != 1)
        return only(uses);
    return key < CTIME ? uses->before : uses->after;
}

/* A key among the resources, any of which may be the user's. */
static struct slice resource(const struct words *words, enum key key)
{
    const struct uses *uses = &words->of[key];
    return words->of[CTIME].count == 1 && uses->count_after == 1 ? uses->after : only(uses);
}

/* A key that follows the resources. Some sites' Torque adds the account after even those. */
static struct slice closing(const struct words *words, enum key key)
{
    const struct uses *uses = &words->of[key];
    const bool is_followed =
        uses->count > 1 && words->of[ACCOUNT].count_after > 0 && words->of[OWNER].count > 0;
    return is_followed ? (struct slice){ 0 } : uses->last;
}

/* The account or the project, unless it comes at `limit` or later, inside another value. */
static struct slice free_text(const struct words *words, enum key key, const char *limit)
{
    struct slice value = words->of[key].first, quoted;
    if (value.size == 0 || value.data >= limit)
        return (struct slice){ 0 };
    struct slice rest = text_from(words, value.data);
    if (slice_starts(rest, "\"") && take_quoted(&rest, &quoted))
        return quoted;
    const char *name = middle(words, JOBNAME).data;
    if (words->of[OWNER].count > 0 && name && name > value.data) /* Torque quotes no blank */
        value.size = (size_t)(name - value.data) - strlen(" jobname=");
    return value;
}

static struct slice account_of(const struct words *words)
{
    const struct uses *account = &words->of[ACCOUNT], *project = &words->of[PROJECT];
    const struct slice status = only(&words->of[EXIT_STATUS]);
    if (account->count == 1 && status.data && account->first.data > status.data)
        return account->first;
    const struct slice value = free_text(
        words, ACCOUNT,
        project->count > 0 ? MIN(project->first.data, words->resources) : words->resources);
    return value.size > 0 ? value : free_text(words, PROJECT, words->resources);
}

struct pbs_keys pbs_keys_read(struct slice text)
{
    struct words words = { text };
    find_words(&words);
    const struct slice start = middle(&words, START), owner = middle(&words, OWNER);
    const struct slice user = words.of[USER].first, ncpus = resource(&words, NCPUS);
    const bool is_torque =
        start.size > 0 && owner.size > 0 && owner.data > start.data && owner.data < words.resources;
    const bool has_user = slice_starts(text, "user=") || slice_starts(text, "gridname=");
    return (struct pbs_keys){
        .user = has_user ? user : (struct slice){ 0 },
        .account = account_of(&words),
        .name = middle(&words, JOBNAME),
        .queue = middle(&words, QUEUE),
        .ctime = only(&words.of[CTIME]),
        .qtime = middle(&words, QTIME),
        .start = start,
        .end = closing(&words, END),
        .array_indices = middle(&words, ARRAY_INDICES),
        .exec_host = middle(&words, EXEC_HOST),
        .ncpus = words.of[NCPUS].count > 0 ? ncpus : resource(&words, SLOTS),
        .walltime = resource(&words, WALLTIME),
        .exit_status = closing(&words, EXIT_STATUS),
        .is_torque = is_torque,
        .is_ambiguous = words.of[words.of[CTIME].count > 0 ? CTIME : START].count > 1,
    };
}

/* Records that run over several lines. */

/* Gives the quote that `text` leaves open, or 0. Sets `*closes` if a word that is not in quotes
 * ends in `quote`. */
static char scan_quotes(struct slice text, char quote, bool *closes)
{
    for (struct slice rest = text, word, value; (word = slice_word(&rest)).size > 0;) {
        const bool has_value = slice_cut(word, "=", NULL, &value) && value.size > 0;
        if (has_value && (*value.data == '"' || *value.data == '\'')) {
            const char first = *value.data;
            rest = slice_from(text, (size_t)(value.data - text.data));
            if (!take_quoted(&rest, &value))
                return first;
        } else {
            *closes |= word.data[word.size - 1] == quote;
        }
    }
    return '\0';
}

/* Whether a record of that type may have the key, which is one of those below. */
static bool may_have(char type, struct slice text, const char *key)
{
    if (strchr("DAM", type) || slice_starts(text, "queue=") || text.size == 0)
        return false;
    return strcmp(key, " end=") != 0 || !strchr("QS", type);
}

bool pbs_keys_stop_short(char type, struct slice text, struct pbs_rest *rest)
{
    static const char *const needed[] = { " jobname=", " ctime=", " end=" };
    bool ignored = false;
    *rest = (struct pbs_rest){ scan_quotes(text, 0, &ignored) };
    const bool has_keys = strchr("QSER", type) && slice_starts(text, "user=");
    for (size_t i = 0; has_keys && i < COUNT_OF(needed) && !rest->key; i++)
        if (may_have(type, text, needed[i]) && !has(text, needed[i]))
            rest->key = needed[i];
    return rest->quote || rest->key;
}

bool pbs_keys_ends_value(struct slice line)
{
    struct slice end, rest;
    return slice_cut(line, " ", &end, &rest) && !has(end, "=") &&
           (end.size == 0 || slice_ends(end, "\"") || slice_ends(end, "'")) &&
           (has(line, " jobname=") || has(line, " Resource_List.") || has(line, " session="));
}

static size_t count_of(struct slice text, const char *part)
{
    size_t count = 0;
    while (slice_cut(text, part, NULL, &text))
        count++;
    return count;
}

/* A true record may have stray quotes of its own: in its account, or in the very value that was
 * left open, as a job's E repeats its S. */
bool pbs_keys_is_rest(struct pbs_rest rest, struct slice line, char type, struct slice text)
{
    if (rest.key)
        return count_of(line, rest.key) > may_have(type, text, rest.key);
    if (!type)
        return count_of(line, (const char[]){ rest.quote, '\0' }) % 2 == 1;
    bool closes = false;
    slice_cut_last(text, " qtime=", NULL, &text);
    return !scan_quotes(text, rest.quote, &closes) && closes;
}
