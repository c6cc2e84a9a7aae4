/* When an allocation fails, jansson may drop a character of the text that it reads or writes, and
 * carry on. So requests, tokens and replies go between the last two of these. */
#ifndef SERVER_JSON_GUARD_H
#define SERVER_JSON_GUARD_H

#include <stdbool.h>

/* Before any other thread uses jansson. */
void server_json_guard_install(void);

void server_json_guard_begin(void);

/* False if memory has run out on this thread, so that the result must not be used. */
bool server_json_guard_end(void);

#endif
