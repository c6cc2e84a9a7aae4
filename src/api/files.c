#include <vecberg/files.h>

#include "column/arrow.h"
#include "ingest/files.h"
#include "text/write.h"

vb_status vb_read_files(struct ArrowArrayStream *out, const vb_input_options *options,
                        vb_error *error)
{
    vb_stream *rows = NULL;
    VB_TRY(vb_files_open(&rows, options, error));
    return vb_arrow_export_stream(out, rows, error);
}

vb_status vb_read_vectors(vb_matrix *out, const char *path, vb_error *error)
{
    return vb_files_read_vectors(out, path, error);
}

vb_status vb_write_rows(FILE *out, struct ArrowArrayStream *rows, vb_format format, vb_error *error)
{
    vb_stream *stream = NULL;
    VB_TRY(vb_arrow_import_stream(&stream, rows, error));
    vb_status status = vb_text_write_rows(out, stream, format, error);
    vb_stream_close(stream);
    return status;
}

vb_status vb_write_report(FILE *out, const char *json, vb_names members, vb_format format,
                          vb_error *error)
{
    return vb_text_write_report(out, json, members, format, error);
}
