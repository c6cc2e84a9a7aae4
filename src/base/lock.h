/* One lock for the whole process, for rare steps of a few instructions. A fork waits for it, so a
 * child never finds it held. Call nothing that may take it, or wait, while holding it. */
#ifndef VB_BASE_LOCK_H
#define VB_BASE_LOCK_H

void vb_process_lock(void);
void vb_process_unlock(void);

#endif
