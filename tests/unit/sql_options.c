#include "tests/unit/unit.h"

#include "connectors/sql/options.h"

static struct arena arena;

static int read_options(const char *text, struct sql_server *server, struct error *err)
{
    AUTO_INPUT struct input *in = input_from_memory(slice_of(text), "my.cnf", NULL, err);
    return sql_options_read(&arena, in, server, err);
}

static struct sql_server options_of(const char *text, struct sql_server server)
{
    struct error err;
    assert_int_equal(read_options(text, &server, &err), 0);
    return server;
}

static void reads_the_client_groups(UNUSED void **state)
{
    const struct sql_server server = options_of("# a comment\r\n[mysqld]\r\nport = 1\r\n"
                                                "[Client]\r\nuser=first\r\nhost = db1 # why\r\n"
                                                "[mysqldump]\r\nhost = other\r\n"
                                                "[tokiofs]\r\nuser = 'second'\r\nport=3307",
                                                (struct sql_server){ .database = "kept" });
    assert_string_equal(sql_server_name(&arena, &server), "second@db1:3307/kept");
    assert_false(server.tls);
}

static void keeps_every_byte_of_a_password(UNUSED void **state)
{
    const char *const cases[][2] = {
        { "\"a # b\" # c", "a # b" }, { "a=b;c", "a=b;c" },     { "'a\\'b'", "a'b" },
        { "a\\sb\\\\", "a b\\" },     { "a\\qb\\", "a\\qb\\" }, { "\"", "\"" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_printf(&arena, "[client]\npassword = %s\n", cases[i][0]);
        assert_string_equal(options_of(text, (struct sql_server){ 0 }).password, cases[i][1]);
    }
}

static void can_ask_for_tls_but_not_undo_it(UNUSED void **state)
{
    const struct sql_server plain = { 0 }, secure = { .tls = true };
    assert_true(options_of("[client]\nssl\n", plain).tls);
    assert_true(options_of("[client]\nloose_ssl_mode = REQUIRED\n", plain).tls);
    assert_false(options_of("[client]\nssl = off\n", plain).tls);
    assert_true(options_of("[client]\nssl = 0\nssl-verify-server-cert = 0\n", secure).tls);
}

static void a_stock_socket_does_not_replace_the_host(UNUSED void **state)
{
    const char *text = "[client]\nsocket = /run/db.sock\n";
    assert_null(options_of(text, (struct sql_server){ .host = "db1" }).socket);
    assert_string_equal(options_of(text, (struct sql_server){ 0 }).socket, "/run/db.sock");
}

static void errors_do_not_quote_the_file(UNUSED void **state)
{
    struct error err;
    assert_int_equal(read_options("password=hunter2\n", &(struct sql_server){ 0 }, &err), -1);
    assert_error(&err, EIO, "[client] group");
    assert_null(strstr(err.text, "hunter2"));
    assert_int_equal(read_options("[client]\nport=hunter2\n", &(struct sql_server){ 0 }, &err), -1);
    assert_string_equal(err.text, "my.cnf:2: expected a port number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_client_groups),
        cmocka_unit_test(keeps_every_byte_of_a_password),
        cmocka_unit_test(can_ask_for_tls_but_not_undo_it),
        cmocka_unit_test(a_stock_socket_does_not_replace_the_host),
        cmocka_unit_test(errors_do_not_quote_the_file),
    };
    const int status = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return status;
}
