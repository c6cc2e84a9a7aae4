#include "vector/model_writer.h"

#include "vector/index_blob.h"
#include "vector/sampling.h"

static vb_status train(vb_model_entry *out, vb_arena *scratch, vb_new_files *files,
                       const vb_vector_definition *definition, const vb_plan *plan,
                       const vb_run *run, vb_error *error)
{
    vb_drawn_sample drawn;
    VB_TRY(vb_draw_sample(&drawn, scratch, plan, definition, run, error));
    if (drawn.rows == 0)
        return VB_OK;
    const vb_ann_algorithm *algorithm = vb_ann_default();
    vb_buffer *bytes = vb_buffer_new(scratch);
    VB_TRY_ALLOC(bytes, error);
    VB_TRY(algorithm->train(bytes, drawn.sample, drawn.rows, run, error));
    *out = (vb_model_entry){.type = algorithm->model_blob_type,
                            .version = algorithm->model_version,
                            .trained_rows = (int64_t)drawn.rows};
    vb_puffin_writer *puffin;
    VB_TRY(vb_new_files_create(&puffin, &out->blob.file, scratch, files, error));
    VB_TRY(vb_index_blob_finish_file(&out->blob, puffin, out->type, out->version, definition, bytes,
                                     error));
    vb_bytes stored;
    return vb_blob_load(&stored, scratch, files->store, &out->blob, error);
}

vb_status vb_model_train(vb_model_entry *out, vb_new_files *files,
                         const vb_vector_definition *definition, const vb_plan *plan,
                         const vb_run *run, vb_error *error)
{
    *out = (vb_model_entry){0};
    vb_arena scratch = {0};
    vb_status status = train(out, &scratch, files, definition, plan, run, error);
    vb_arena_release(&scratch);
    return status;
}
