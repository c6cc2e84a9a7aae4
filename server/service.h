/* What the requests of one server share. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include "access.h"
#include "gate.h"
#include "tables.h"
#include "upkeep.h"

typedef struct server_service {
    server_tokens tokens;
    server_gate gate;
    server_tables tables;
    server_upkeep upkeep;
} server_service;

#endif
