/* Trains a model and writes it as a Puffin file, which is read back and checked. */
#ifndef VB_VECTOR_MODEL_WRITER_H
#define VB_VECTOR_MODEL_WRITER_H

#include "iceberg/scan/plan.h"
#include "vector/definition.h"
#include "vector/root.h"

/* By the default algorithm, from a sample of the files of `plan`. `out` lives in the arena of
 * `files`, and has no type if there is no vector to train on. */
vb_status vb_model_train(vb_model_entry *out, vb_new_files *files,
                         const vb_vector_definition *definition, const vb_plan *plan,
                         const vb_run *run, vb_error *error);

#endif
