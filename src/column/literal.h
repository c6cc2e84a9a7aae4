/* Values as text, in both directions. Nothing here depends on the locale or the time zone. */
#ifndef VB_COLUMN_LITERAL_H
#define VB_COLUMN_LITERAL_H

#include "column/value.h"

/* Reads `text` as a value of the primitive `field`, refusing what would change it: a number out of
 * range, digits past a decimal's scale, a time without a zone for a timestamptz. Dates and times
 * are ISO 8601, with `T` or a space and optional seconds; a bare date is midnight, in UTC if a zone
 * is needed. Binary is hexadecimal. The result may borrow from `text` and `arena`. */
vb_status vb_literal_parse(vb_value *out, vb_arena *arena, const vb_field *field, vb_bytes text,
                           vb_error *error);

/* The two halves of vb_literal_parse. The first is NULL, or the reason for the second to report.
 * Only hexadecimal needs `room`, for half as many bytes as `text` has. */
const char *vb_literal_try(vb_value *out, uint8_t *room, const vb_field *field, vb_bytes text);
vb_status vb_literal_refuse(vb_arena *arena, const vb_field *field, vb_bytes text,
                            const char *reason, vb_error *error);

/* Appends the text that parses back to the non-null `value`; the shortest such, for floats. */
void vb_literal_write(vb_buffer *out, const vb_field *field, vb_value value);

/* A day of the proleptic Gregorian calendar. */
typedef struct vb_date {
    int32_t year;
    int32_t month; /* 1 to 12 */
    int32_t day;   /* 1 to 31 */
} vb_date;

vb_date vb_date_from_days(int64_t days);
int64_t vb_date_to_days(vb_date date);

#endif
