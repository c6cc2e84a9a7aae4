#ifndef VB_REGISTRY_ROUTES_H
#define VB_REGISTRY_ROUTES_H

#include "registry/store.h"

/* NOLINTBEGIN(readability-redundant-declaration): some handlers answer two routes */
#define ROUTE(method, path, access, name) vb_handler vb_answer_##name;
#include "registry/routes.def"
#undef ROUTE
/* NOLINTEND(readability-redundant-declaration) */

#endif
