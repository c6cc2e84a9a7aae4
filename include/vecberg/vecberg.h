/* Vecberg: vector search in place over Apache Iceberg tables.
 *
 * Outputs come first and the error last. Option structs take their defaults from zero, and are
 * borrowed only for the call. The library never prints or aborts. */
#ifndef VECBERG_VECBERG_H
#define VECBERG_VECBERG_H

#include <vecberg/access.h>
#include <vecberg/alter.h>
#include <vecberg/catalog.h>
#include <vecberg/files.h>
#include <vecberg/filter.h>
#include <vecberg/index.h>
#include <vecberg/ingest.h>
#include <vecberg/jobs.h>
#include <vecberg/maintain.h>
#include <vecberg/registry.h>
#include <vecberg/search.h>
#include <vecberg/table.h>
#include <vecberg/telemetry.h>
#include <vecberg/write.h>

#endif
