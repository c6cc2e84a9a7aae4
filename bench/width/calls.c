/* The C side of bench/width. It runs in the folder of the inputs, reads calls as
 * interfaces.py sends them, and answers each with the seconds that the feature took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <vecberg/vecberg.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        vb_status tried = (call);                                                                  \
        if (tried != VB_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

static const char *const ID_AND_TITLE[] = {"id", "title"};

typedef struct bench {
    vb_catalog *catalog;
    vb_registry *registry;
    vb_table *table;
    vb_matrix queries;
    const char *name; /* of the table, subject or file that the call makes or uses */
    const char *text; /* its filter, CSV file, schema or brokers */
    size_t serial;
    char *report;
    vb_error error;
} bench;

static vb_status reopen(bench *self)
{
    vb_table_close(self->table);
    self->table = NULL;
    return vb_catalog_load_table(&self->table, self->catalog, "t.items", &self->error);
}

static vb_status search_with(bench *self, vb_search_options options)
{
    size_t first = options.query_count == 1 ? self->serial % self->queries.rows : 0;
    options.queries = self->queries.values + first * self->queries.dimension;
    options.dimension = self->queries.dimension;
    options.filter.text = *self->text ? self->text : NULL;
    options.selected_fields = (vb_names){ID_AND_TITLE, 2};
    vb_hits *hits;
    TRY(vb_table_search(&hits, self->table, &options, &self->error));
    vb_hits_release(hits);
    return VB_OK;
}

static vb_status search(bench *self)
{
    return search_with(self, (vb_search_options){.query_count = 1});
}

static vb_status first_search(bench *self)
{
    TRY(reopen(self));
    return search(self);
}

static vb_status exact(bench *self)
{
    return search_with(self, (vb_search_options){.query_count = 1, .exact = true});
}

static vb_status batch(bench *self)
{
    return search_with(self, (vb_search_options){.query_count = self->queries.rows});
}

static vb_status drain(bench *self, struct ArrowArrayStream *rows)
{
    struct ArrowArray array;
    int code;
    while ((code = rows->get_next(rows, &array)) == 0 && array.release)
        array.release(&array);
    vb_status status = code ? vb_stream_error(rows, code, &self->error) : VB_OK;
    rows->release(rows);
    return status;
}

static vb_status join(bench *self)
{
    const vb_join_options options = {.left = {.filter = {.text = self->text}},
                                     .right = {.filter = {.text = "TRUE"}}};
    struct ArrowArrayStream rows;
    TRY(vb_table_join(&rows, NULL, self->table, &options, &self->error));
    return drain(self, &rows);
}

static vb_status scan(bench *self)
{
    const vb_scan_options options = {.row_filter = {.text = self->text},
                                     .selected_fields = {ID_AND_TITLE, 2}};
    struct ArrowArrayStream rows;
    TRY(vb_table_scan(&rows, self->table, &options, &self->error));
    return drain(self, &rows);
}

static vb_status read_file(struct ArrowArrayStream *out, bench *self, const char *const *path)
{
    return vb_read_files(out, &(vb_input_options){.paths = {path, 1}}, &self->error);
}

static vb_status load(bench *self)
{
    struct ArrowArrayStream rows;
    TRY(read_file(&rows, self, &self->text));
    const vb_vector_column vectors = {.name = "emb"};
    const vb_create_options options = {.rows = &rows, .vectors = &vectors, .vector_count = 1};
    vb_table *table;
    TRY(vb_catalog_create_table(&table, self->catalog, self->name, &options, &self->error));
    vb_table_close(table);
    return VB_OK;
}

static vb_status append(bench *self)
{
    struct ArrowArrayStream rows;
    TRY(read_file(&rows, self, &self->name));
    return vb_table_append(NULL, self->table, &rows, NULL, &self->error);
}

static vb_status upsert(bench *self)
{
    struct ArrowArrayStream rows;
    TRY(read_file(&rows, self, &self->name));
    return vb_table_upsert(NULL, self->table, &rows, (vb_names){ID_AND_TITLE, 1}, NULL,
                           &self->error);
}

static vb_status overwrite(bench *self)
{
    struct ArrowArrayStream rows;
    TRY(read_file(&rows, self, &self->name));
    return vb_table_overwrite(NULL, self->table, &rows, &(vb_filter){.text = self->text}, NULL,
                              &self->error);
}

static vb_status update(bench *self)
{
    const vb_update change = {.filter = {.text = self->text}, .set = "price = price + 1"};
    return vb_table_update(NULL, self->table, &change, NULL, &self->error);
}

static vb_status delete_rows(bench *self)
{
    return vb_table_delete(NULL, self->table, &(vb_filter){.text = self->text}, NULL, &self->error);
}

static vb_status optimize(bench *self)
{
    return vb_table_optimize(&self->report, self->table, NULL, &self->error);
}

static vb_status expire(bench *self)
{
    const vb_expire_options options = {.older_than = "0s"};
    return vb_table_expire(&self->report, self->table, &options, &self->error);
}

static vb_status register_schema(bench *self)
{
    const vb_proposal proposal = {.subject = self->name, .schema = self->text};
    return vb_registry_register(&self->report, self->registry, &proposal, &self->error);
}

static vb_status look_up(bench *self)
{
    vb_avsc *schema;
    TRY(vb_registry_schema_of_subject(&schema, self->registry, self->name, 0, &self->error));
    vb_avsc_release(schema);
    return VB_OK;
}

static vb_status ingest(bench *self)
{
    static const char *const topic = "events";
    const vb_ingest_options options = {
        .kafka = {.brokers = self->text, .topics = {&topic, 1}, .until_end = true}};
    vb_ingest_result result;
    return vb_catalog_ingest(&result, self->catalog, self->name, self->registry, &options,
                             &self->error);
}

static const struct {
    const char *name;
    vb_status (*call)(bench *self);
} FEATURES[] = {
    {"first_search", first_search},
    {"search", search},
    {"exact", exact},
    {"batch", batch},
    {"join", join},
    {"scan", scan},
    {"load", load},
    {"append", append},
    {"upsert", upsert},
    {"overwrite", overwrite},
    {"update", update},
    {"delete", delete_rows},
    {"optimize", optimize},
    {"expire", expire},
    {"register", register_schema},
    {"look_up", look_up},
    {"ingest", ingest},
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static vb_status answer(bench *self, char *line)
{
    const char *feature = strsep(&line, "\t");
    self->serial = strtoul(strsep(&line, "\t"), NULL, 10);
    self->name = strsep(&line, "\t");
    self->text = strsep(&line, "\n");
    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES; i++) {
        if (strcmp(feature, FEATURES[i].name) != 0)
            continue;
        double started = now();
        TRY(FEATURES[i].call(self));
        printf("%.9f", now() - started);
    }
    vb_free(self->report);
    self->report = NULL;
    putchar('\n');
    (void)fflush(stdout);
    return VB_OK;
}

static vb_status serve(bench *self)
{
    TRY(vb_catalog_open(&self->catalog, NULL, &self->error));
    TRY(vb_registry_open(&self->registry, NULL, &self->error));
    TRY(vb_read_vectors(&self->queries, "queries.npy", &self->error));
    TRY(reopen(self));
    for (char line[1 << 16]; fgets(line, sizeof line, stdin);)
        TRY(answer(self, line));
    return VB_OK;
}

int main(void)
{
    bench self = {0};
    vb_status status = serve(&self);
    if (status != VB_OK)
        (void)fprintf(stderr, "%s\n", self.error.message);
    vb_free(self.queries.values);
    vb_table_close(self.table);
    vb_registry_close(self.registry);
    vb_catalog_close(self.catalog);
    return status != VB_OK;
}
