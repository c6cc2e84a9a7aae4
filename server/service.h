/* What the requests of one server share. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include "access.h"
#include "clients.h"
#include "gate.h"
#include "tables.h"
#include "upkeep.h"

typedef struct server_service {
    const server_options *options;
    atomic_bool is_stopping;
    atomic_size_t requests; /* from their headers to the end of their replies */
    server_clients clients;
    server_tokens tokens;
    server_gate gate;
    server_tables tables;
    server_upkeep upkeep;
} server_service;

#endif
