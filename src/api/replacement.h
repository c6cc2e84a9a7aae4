/* How an update makes new rows from old ones. */
#ifndef VB_API_REPLACEMENT_H
#define VB_API_REPLACEMENT_H

#include "api/transaction.h"

/* Gives `step` the SET list or the function of `update`. */
vb_status vb_replacement_set(vb_step *step, vb_transaction *transaction, const vb_update *update,
                             vb_error *error);

#endif
