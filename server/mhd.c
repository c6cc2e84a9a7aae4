#include "mhd.h"

#include <dlfcn.h>

#include "request.h"

/* As in src/base/library.c. */
#ifndef VB_BUNDLE
#define VB_BUNDLE ""
#endif

struct mhd_functions mhd;

vb_status server_load_mhd(vb_error *error)
{
    void *library = dlopen(VB_BUNDLE "libmicrohttpd.so.12", RTLD_LAZY | RTLD_LOCAL);
#define AND_FOUND(name) &&(*(void **)&mhd.name = dlsym(library, "MHD_" #name))
    if (library MHD_FUNCTIONS(AND_FOUND))
        return VB_OK;
    return SERVER_FAIL(error, VB_UNSUPPORTED, "cannot load libmicrohttpd: %s", dlerror());
}
