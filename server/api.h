/* The handlers of /v1/tables/{table}/..., which assets/openapi.json describes. */
#ifndef SERVER_API_H
#define SERVER_API_H

#include "request.h"

vb_status server_search(server_request *request, vb_error *error);
vb_status server_scan(server_request *request, vb_error *error);

vb_status server_append(server_request *request, vb_error *error);
vb_status server_upsert(server_request *request, vb_error *error);
vb_status server_overwrite(server_request *request, vb_error *error);
vb_status server_update(server_request *request, vb_error *error);
vb_status server_delete(server_request *request, vb_error *error);

#endif
