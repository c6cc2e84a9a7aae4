/* Prints the ten rows of a table that are nearest to the first vector of a file.
 *
 *     cc search.c $(pkg-config --cflags --libs vecberg) -o search
 *     ./search shop.items query.npy
 */
#include <stdio.h>

#include <vecberg/vecberg.h>

static vb_status print_nearest(vb_table *table, const vb_matrix *queries, vb_error *error)
{
    const vb_search_options options = {
        .queries = queries->values,
        .query_count = queries->rows ? 1 : 0,
        .dimension = queries->dimension,
        .k = 10,
    };
    vb_hits *hits = NULL;
    struct ArrowArrayStream rows;
    vb_status status = vb_table_search(&hits, table, &options, error);
    if (status == VB_OK)
        status = vb_hits_export(&rows, hits, error);
    if (status == VB_OK)
        status = vb_write_rows(stdout, &rows, VB_FORMAT_CSV, error);
    vb_hits_release(hits);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: search TABLE QUERY_FILE\n", stderr);
        return 2;
    }
    vb_error error;
    vb_catalog *catalog = NULL;
    vb_table *table = NULL;
    vb_matrix queries = {0};
    vb_status status = vb_catalog_open(&catalog, NULL, &error);
    if (status == VB_OK)
        status = vb_catalog_load_table(&table, catalog, argv[1], &error);
    if (status == VB_OK)
        status = vb_read_vectors(&queries, argv[2], &error);
    if (status == VB_OK)
        status = print_nearest(table, &queries, &error);
    if (status != VB_OK)
        (void)fprintf(stderr, "%s\n", error.message);
    vb_free(queries.values);
    vb_table_close(table);
    vb_catalog_close(catalog);
    return status != VB_OK;
}
