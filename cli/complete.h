/* Shell completion. The scripts in shells/ pass the words of a line, and show what comes back. */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

#include <vecberg/common.h>

/* Prints what the last of `words` may become. It changes the others, as parsing does.
 *
 * The first line is `files` or `words`, a tab, and the start of the word that is already settled,
 * such as `--select=id,`. After `words` comes a line for each candidate: the whole word and, after
 * a tab, perhaps a description. Nothing is printed for a line that is wrong. */
void cli_complete(vb_names words);

#endif
