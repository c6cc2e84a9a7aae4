#include "base/spelling.h"

#include "base/arithmetic.h"

enum {
    MAX_SUGGESTED_NAME = 128
};

/* Levenshtein's distance, blind to letter case; SIZE_MAX for names too long to be typing slips. */
static size_t edit_distance(vb_bytes a, vb_bytes b)
{
    size_t row[MAX_SUGGESTED_NAME + 1];
    if (a.size > MAX_SUGGESTED_NAME || b.size > MAX_SUGGESTED_NAME)
        return SIZE_MAX;
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 0; i < a.size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b.size; j++) {
            size_t replaced = diagonal + (vb_fold_case(a.data[i]) != vb_fold_case(b.data[j]));
            diagonal = row[j + 1];
            row[j + 1] = VB_MIN(replaced, VB_MIN(row[j], diagonal) + 1);
        }
    }
    return row[b.size];
}

bool vb_spelling_offer(vb_spelling *spelling, const char *known)
{
    size_t distance = edit_distance(vb_bytes_of_text(known), spelling->typed);
    if (distance >= (spelling->nearest ? spelling->distance : spelling->typed.size / 2 + 1))
        return false;
    spelling->nearest = known;
    spelling->distance = distance;
    return true;
}
