#include "suggest.h"

#include <stdbool.h>
#include <string.h>

enum {
    MAX_WORD = 32,
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Letters added, dropped or changed, and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[MAX_WORD + 1][MAX_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

void cli_suggestion_offer(cli_suggestion *suggestion, const char *known)
{
    size_t typed_length = strnlen(suggestion->typed, MAX_WORD);
    size_t distance =
        edit_distance(suggestion->typed, typed_length, known, strnlen(known, MAX_WORD));
    bool is_part = typed_length >= 3 && strstr(known, suggestion->typed);
    bool is_close = is_part || distance <= (typed_length + 1) / 3;
    if (is_close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}
