/* Vecberg: vector search in place over Apache Iceberg tables.
 *
 * Outputs come first and the error last. Option structs take their defaults from zero. Arguments
 * are borrowed only for the call, unless a function says that it takes or keeps one. A call that
 * fails leaves the caller nothing to release. The library never prints or aborts.
 *
 * Any thread may call any function. Each kind of handle says whether threads may share it; none may
 * be in use while it is closed. A stream is for one thread at a time. */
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
#include <vecberg/spelling.h>
#include <vecberg/table.h>
#include <vecberg/telemetry.h>
#include <vecberg/write.h>

#endif
