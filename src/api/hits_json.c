/* Hits as the JSON object that the command prints and the server sends. */
#include <vecberg/files.h>

#include "api/hits.h"
#include "column/escape.h"
#include "column/literal.h"
#include "text/write.h"

static void write_id(vb_buffer *out, int64_t id, const char *quote)
{
    static const vb_field number = {"", .kind = VB_KIND_LONG};
    if (!id) {
        vb_buffer_append_text(out, "null");
        return;
    }
    vb_buffer_append_text(out, quote);
    vb_literal_write(out, &number, (vb_value){.integer = id});
    vb_buffer_append_text(out, quote);
}

static void write_head(vb_buffer *out, const vb_hits_info *info)
{
    vb_buffer_append_text(out, "{\"snapshot_id\":");
    write_id(out, info->snapshot_id, "\"");
    vb_buffer_append_text(out, ",\"index_version\":");
    write_id(out, info->index_version, "");
    vb_buffer_append_text(out, ",\"mode\":");
    vb_escape_json(out, vb_bytes_of_text(info->mode));
    vb_buffer_append_text(out, ",\"reasons\":[");
    for (size_t i = 0; i < info->reasons.count; i++) {
        vb_buffer_append(out, ",", i > 0);
        vb_escape_json(out, vb_bytes_of_text(info->reasons.items[i]));
    }
    vb_buffer_append_u8(out, ']');
    if (info->explanation)
        vb_buffer_format(out, ",\"explanation\":%s", info->explanation);
    vb_buffer_append_text(out, ",\"rows\":");
}

vb_status vb_write_hits(FILE *out, const vb_hits *hits, vb_error *error)
{
    vb_buffer head = {0};
    write_head(&head, &hits->info);
    vb_status status = vb_text_flush(out, &head, error);
    vb_buffer_release(&head);
    VB_TRY(status);
    vb_stream *rows;
    VB_TRY(vb_hits_stream(&rows, hits, error));
    status = vb_text_write_rows(out, rows, VB_FORMAT_JSON, error);
    vb_stream_close(rows);
    VB_TRY(status);
    return vb_text_put(out, vb_bytes_of_text("}"), error);
}
