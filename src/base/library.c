#include "base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/lock.h"

/* What precedes each library's name in a self-contained wheel; see cmake/bundle.cmake. */
#ifndef VB_BUNDLE
#define VB_BUNDLE ""
#endif

enum {
    MAX_FUNCTIONS = 64,
    MAX_FILE_NAME = 128,
};

vb_status vb_library_load(vb_library *library, vb_error *error)
{
    if (library->is_loaded)
        return VB_OK;
    char file[MAX_FILE_NAME];
    snprintf(file, sizeof file, VB_BUNDLE "%s", library->file);
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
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

const char *vb_library_authorities(void)
{
    static const char *const places[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat, Amazon Linux */
        "/etc/ssl/ca-bundle.pem",             /* SUSE */
        "/etc/ssl/cert.pem",
        NULL,
    };
    if (!*VB_BUNDLE)
        return NULL;
    const char *chosen = secure_getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return chosen;
    const char *const *place = places;
    while (*place && access(*place, R_OK) != 0)
        place++;
    return *place;
}
