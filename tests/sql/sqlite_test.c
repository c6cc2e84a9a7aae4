#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/run.h"
#include "io/local.h"
#include "sql/sql.h"
#include "support/test.h"

static vb_sql *open_counter(void)
{
    vb_sql *sql;
    ASSERT_OK(vb_sql_open(&sql, &test_arena, test_path("test.db"), &test_error));
    ASSERT_OK(vb_sql_change(
        NULL, sql, VB_SQL_PLAIN("CREATE TABLE t (k TEXT PRIMARY KEY, n BIGINT)"), &test_error));
    ASSERT_OK(vb_sql_change(NULL, sql, VB_SQL("INSERT INTO t VALUES ($2, $1)", "0", "hits"),
                            &test_error));
    return sql;
}

static const char *counter(vb_sql *sql)
{
    vb_sql_rows rows;
    ASSERT_OK(vb_sql_query(&rows, &test_arena, sql, VB_SQL("SELECT n FROM t WHERE k = $1", "hits"),
                           &test_error));
    return vb_sql_value(&rows, 0, 0);
}

static vb_status read_then_add(void *context, vb_sql *transaction, vb_error *error)
{
    (void)context;
    vb_arena arena = {0};
    vb_sql_rows rows;
    vb_status status =
        vb_sql_query(&rows, &arena, transaction, VB_SQL_PLAIN("SELECT n + 1 FROM t"), error);
    if (status == VB_OK)
        status = vb_sql_change(NULL, transaction,
                               VB_SQL("UPDATE t SET n = $1", vb_sql_value(&rows, 0, 0)), error);
    vb_arena_release(&arena);
    return status;
}

static vb_status add_task(void *sql, size_t task, size_t worker, vb_error *error)
{
    (void)task;
    (void)worker;
    return vb_sql_transact(sql, read_then_add, NULL, error);
}

static void values_stay_text_and_null_stays_null(void **state)
{
    (void)state;
    vb_sql *sql = open_counter();
    const char *odd = "'; DROP TABLE t; --";
    int64_t changed;
    ASSERT_OK(vb_sql_change(&changed, sql,
                            VB_SQL("INSERT INTO t VALUES ($1, $2), ($3, 1)", odd, NULL, ""),
                            &test_error));
    assert_int_equal(changed, 2);
    vb_sql_rows rows;
    ASSERT_OK(vb_sql_query(&rows, &test_arena, sql, VB_SQL_PLAIN("SELECT k, n FROM t ORDER BY k"),
                           &test_error));
    assert_int_equal(rows.count, 3);
    assert_string_equal(vb_sql_value(&rows, 0, 0), "");
    assert_string_equal(vb_sql_value(&rows, 1, 0), odd);
    assert_null(vb_sql_value(&rows, 1, 1));
}

static vb_status add_then_repeat_key(void *context, vb_sql *transaction, vb_error *error)
{
    VB_TRY(read_then_add(context, transaction, error));
    return vb_sql_change(NULL, transaction, VB_SQL("INSERT INTO t VALUES ($1, 5)", "hits"), error);
}

static void a_failed_transaction_changes_nothing(void **state)
{
    (void)state;
    vb_sql *sql = open_counter();
    ASSERT_FAILS(vb_sql_transact(sql, add_then_repeat_key, NULL, &test_error), VB_CONFLICT,
                 "UNIQUE");
    assert_string_equal(counter(sql), "0");
}

static void transactions_take_turns_among_threads_and_forked_processes(void **state)
{
    (void)state;
    vb_sql *sql = open_counter();
    pid_t child = fork();
    if (child == 0) {
        vb_status status =
            vb_run_tasks(&(vb_run){.threads = 1}, "", 20, add_task, sql, &test_error);
        _exit(status != VB_OK);
    }
    ASSERT_OK(vb_run_tasks(&(vb_run){.threads = 4}, "", 40, add_task, sql, &test_error));
    int exit_status;
    waitpid(child, &exit_status, 0);
    assert_int_equal(exit_status, 0);
    assert_string_equal(counter(sql), "60");
}

static size_t count_with_key(vb_sql *sql, const char *key)
{
    vb_sql_rows rows;
    ASSERT_OK(vb_sql_query(&rows, &test_arena, sql, VB_SQL("SELECT n FROM t WHERE k IS $1", key),
                           &test_error));
    return rows.count;
}

static void a_repeated_query_sees_every_commit_in_any_journal_mode(void **state)
{
    (void)state;
    static const char *const modes[] = {"PERSIST", "DELETE", "TRUNCATE", "OFF", "WAL"};
    vb_sql *reader = open_counter();
    vb_sql *other;
    ASSERT_OK(vb_sql_open(&other, &test_arena, test_path("test.db"), &test_error));
    for (size_t i = 0; i < 2 * VB_COUNT(modes); i++) {
        vb_sql *writer = i % 2 ? reader : other;
        const char *before = vb_arena_format(&test_arena, "%zu", i);
        for (int again = 0; again < 3; again++) {
            assert_string_equal(counter(reader), before);
            assert_int_equal(count_with_key(reader, ""), 0);
        }
        const char *mode = vb_arena_format(&test_arena, "PRAGMA journal_mode = %s", modes[i / 2]);
        ASSERT_OK(vb_sql_change(NULL, other, VB_SQL_PLAIN(mode), &test_error));
        ASSERT_OK(
            vb_sql_change(NULL, writer, VB_SQL("INSERT INTO t VALUES ($1, 0)", ""), &test_error));
        assert_int_equal(count_with_key(reader, ""), 1);
        assert_int_equal(count_with_key(reader, NULL), 0);
        ASSERT_OK(
            vb_sql_change(NULL, writer, VB_SQL("DELETE FROM t WHERE k = $1", ""), &test_error));
        ASSERT_OK(vb_sql_transact(writer, read_then_add, NULL, &test_error));
    }
}

static void a_read_creates_no_file(void **state)
{
    (void)state;
    vb_sql *sql;
    bool found = true;
    ASSERT_OK(vb_sql_open(&sql, &test_arena, test_path("none.db"), &test_error));
    ASSERT_OK(vb_sql_has_column(&found, sql, "t", "k", &test_error));
    assert_false(found);
    assert_int_not_equal(access(test_path("none.db"), F_OK), 0);
}

static void another_kind_of_file_is_named(void **state)
{
    (void)state;
    vb_sql *sql;
    bool found;
    ASSERT_OK(vb_io_store(vb_local_io(), test_path("notes.db"),
                          vb_bytes_of_text("this is only some text"), &test_error));
    ASSERT_OK(vb_sql_open(&sql, &test_arena, test_path("notes.db"), &test_error));
    ASSERT_FAILS(vb_sql_has_column(&found, sql, "t", "k", &test_error), VB_CORRUPT, "notes.db");
}

static void addresses_are_read_as_sqlalchemy_does(void **state)
{
    (void)state;
    vb_sql *sql;
    ASSERT_OK(vb_sql_open(&sql, &test_arena, "sqlite+pysqlite:////a/b.db?timeout=5", &test_error));
    assert_string_equal(vb_sql_file(sql), "/a/b.db");
    ASSERT_OK(vb_sql_open(&sql, &test_arena, "sqlite:///b.db", &test_error));
    assert_true(vb_sql_file(sql)[0] == '/' && strlen(vb_sql_file(sql)) > strlen("/b.db"));
    ASSERT_OK(vb_sql_open(&sql, &test_arena, "postgresql+psycopg2://127.0.0.1/db", &test_error));
    assert_null(vb_sql_file(sql));
    ASSERT_FAILS(vb_sql_open(&sql, &test_arena, "sqlite:///:memory:", &test_error), VB_UNSUPPORTED,
                 "memory");
    ASSERT_FAILS(vb_sql_open(&sql, &test_arena, "mysql://u:secret@127.0.0.1/db", &test_error),
                 VB_UNSUPPORTED, "\"mysql\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_stay_text_and_null_stays_null),
        TEST(a_failed_transaction_changes_nothing),
        TEST(transactions_take_turns_among_threads_and_forked_processes),
        TEST(a_repeated_query_sees_every_commit_in_any_journal_mode),
        TEST(a_read_creates_no_file),
        TEST(another_kind_of_file_is_named),
        TEST(addresses_are_read_as_sqlalchemy_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
