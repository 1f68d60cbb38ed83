/* sql_rows OPTION_FILE QUERY [TEXT...]: runs the query on a server, once for each line of standard
 * input and all on one handle, and prints the rows with a bar after each value. */
#include "connectors/sql/options.h"

#include <fcntl.h>
#include <stdio.h>

static int print_rows(struct sql *db, const char *query, struct sql_args args, struct error *err)
{
    if (sql_query(db, query, args, err) < 0)
        return -1;
    int status;
    while ((status = sql_next(db, err)) > 0) {
        for (size_t i = 0; i < sql_column_count(db); i++) {
            const struct slice text = sql_text(db, i).data ? sql_text(db, i) : slice_of("NULL");
            printf("%.*s|", SLICE_ARG(text));
        }
        putchar('\n');
    }
    fflush(stdout);
    return status;
}

static int run(struct arena *arena, int argc, char **argv, struct error *err)
{
    struct sql_server server = { 0 };
    const int fd = open(argv[1], O_RDONLY);
    if (fd < 0)
        return fail_errno(err, "%s", argv[1]);
    AUTO_INPUT struct input *in = input_from_fd(fd, argv[1], NULL, err);
    if (!in || sql_options_read(arena, in, &server, err) < 0)
        return -1;
    struct sql *db = sql_connect(arena, &server, 30000, err);
    VEC(struct sql_arg) args = { 0 };
    for (int i = 3; i < argc; i++)
        *vec_push(arena, &args) = sql_str(argv[i]);
    for (int c; db && (c = getchar()) != EOF;)
        if (c == '\n' &&
            print_rows(db, argv[2], (struct sql_args){ args.items, args.count }, err) < 0)
            return -1;
    return db ? 0 : -1;
}

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err = { .text = "usage: sql_rows OPTION_FILE QUERY [TEXT...]" };
    if (argc >= 3 && run(&arena, argc, argv, &err) == 0)
        return 0;
    fprintf(stderr, "%s\n", err.text);
    return 1;
}
