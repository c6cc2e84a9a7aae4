/* JSON files: objects one after another, on any number of lines each, or one array of them. */
#ifndef VB_INGEST_JSON_H
#define VB_INGEST_JSON_H

#include "ingest/pieces.h"

/* For a file whose first character, after any space, is `first`. */
const vb_text_syntax *vb_json_syntax(uint8_t first);

#endif
