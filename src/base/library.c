#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/lock.h"

enum {
    MAX_FUNCTIONS = 64,
};

vb_status vb_library_load(vb_library *library, vb_error *error)
{
    if (library->is_loaded)
        return VB_OK;
    void *handle = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    void *functions[MAX_FUNCTIONS];
    size_t count = 0;
    while (handle && count < MAX_FUNCTIONS && library->names[count] &&
           (functions[count] = dlsym(handle, library->names[count])))
        count++;
    if (library->names[count])
        return VB_FAIL(error, VB_UNSUPPORTED, "cannot load %s: %s", library->file, dlerror());
    vb_process_lock();
    if (!library->is_loaded)
        memcpy(library->functions, functions, count * sizeof *functions);
    library->is_loaded = true;
    vb_process_unlock();
    return VB_OK;
}
