/* The state that an object needs, beside the bodies' columns, to carry on exactly where it stopped.
 * A checkpoint saves each entry under its name, and reads it back into a newly created object. */
#pragma once

#include <stdbool.h>

#include "core/memory.h"

typedef struct {
    const char *name;
    void *data; /* the same on every rank */
    size_t bytes;
    bool by_rank; /* it only applies to the same number of ranks */
} LedgerEntry;

typedef struct {
    LedgerEntry *entries; /* the owner frees them */
    size_t count, capacity;
} Ledger;

static inline void ledger_append(Ledger *ledger, LedgerEntry entry)
{
    ledger->entries = memory_reserve(ledger->entries, &ledger->capacity, ledger->count + 1, sizeof entry);
    ledger->entries[ledger->count++] = entry;
}

#define LEDGER_ADD(ledger, name, field) \
    ledger_append(ledger, (LedgerEntry){name, &(field), sizeof(field), false})
