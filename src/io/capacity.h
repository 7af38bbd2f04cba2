/* Refusing more bodies than memory holds, before any of them is allocated. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

/* What Bodies allocates, for commands that compute no forces. */
enum { STORED_BYTES_PER_BODY = 104 };

/* Collective. Whether equal shares of `total` bodies fit on every rank and node. The message
 * names `source`. */
bool capacity_check(const char *source, uint64_t total, size_t bytes_per_body, Error *error);
