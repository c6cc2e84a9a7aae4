#include "base/spelling.h"

#include "base/arithmetic.h"

enum {
    MAX_SUGGESTED_NAME = 128,
    MIN_PART = 3,
};

static bool is_same_letter(vb_bytes a, size_t i, vb_bytes b, size_t j)
{
    return vb_fold_case(a.data[i]) == vb_fold_case(b.data[j]);
}

/* Letters added, dropped or changed, and swaps of neighbours. It keeps the last three rows. */
static size_t edit_distance(vb_bytes a, vb_bytes b)
{
    size_t rows[3][MAX_SUGGESTED_NAME + 1];
    for (size_t j = 0; j <= b.size; j++)
        rows[0][j] = j;
    for (size_t i = 0; i < a.size; i++) {
        const size_t *before = rows[(i + 2) % 3], *last = rows[i % 3];
        size_t *row = rows[(i + 1) % 3];
        row[0] = i + 1;
        for (size_t j = 0; j < b.size; j++) {
            size_t cost = VB_MIN(row[j], last[j + 1]) + 1;
            cost = VB_MIN(cost, last[j] + !is_same_letter(a, i, b, j));
            if (i && j && is_same_letter(a, i, b, j - 1) && is_same_letter(a, i - 1, b, j))
                cost = VB_MIN(cost, before[j - 1] + 1);
            row[j + 1] = cost;
        }
    }
    return rows[a.size % 3][b.size];
}

static bool is_part_of(vb_bytes part, vb_bytes whole)
{
    for (size_t start = 0; part.size >= MIN_PART && start + part.size <= whole.size; start++) {
        if (vb_name_matches(part, vb_bytes_of(whole.data + start, part.size)))
            return true;
    }
    return false;
}

bool vb_spelling_offer(vb_spelling *spelling, const char *known)
{
    const vb_bytes typed = spelling->typed, name = vb_bytes_of_text(known);
    if (typed.size > MAX_SUGGESTED_NAME || name.size > MAX_SUGGESTED_NAME)
        return false;
    const size_t distance = edit_distance(name, typed);
    const bool is_near = distance <= (typed.size + 1) / 3 || is_part_of(typed, name);
    if (!is_near || (spelling->nearest && distance >= spelling->distance))
        return false;
    spelling->nearest = known;
    spelling->distance = distance;
    return true;
}
