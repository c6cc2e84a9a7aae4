#include "support/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

vb_error test_error;
vb_arena test_arena;

static char folder[] = "/tmp/vecberg-test-XXXXXX";
static bool has_folder;

__attribute__((constructor)) static void stay_on_this_machine(void)
{
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("no_proxy", "127.0.0.1,localhost", 1);
}

void test_expect(vb_status actual, vb_status expected, const char *text, const char *file, int line)
{
    const char *message = actual == VB_OK ? "" : test_error.message;
    if (actual == expected && strstr(message, text))
        return;
    print_error("expected status %d \"%s\", got %d \"%s\"\n", expected, text, actual, message);
    _fail(file, line);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

int test_clean_up(void **state)
{
    (void)state;
    vb_arena_release(&test_arena);
    if (!has_folder)
        return 0;
    has_folder = false;
    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_folder(void)
{
    if (!has_folder) {
        memset(strrchr(folder, '-') + 1, 'X', 6);
        assert_non_null(mkdtemp(folder));
        has_folder = true;
    }
    return folder;
}

const char *test_path(const char *name)
{
    return vb_arena_format(&test_arena, "%s/%s", test_folder(), name);
}

const char *test_shared_path(const char *name)
{
    const char *path = vb_arena_format(&test_arena, "%s/../shared/%s", TEST_SOURCE_DIR, name);
    if (access(path, R_OK) != 0) {
        print_message("%s is absent\n", path);
        skip();
    }
    return path;
}
