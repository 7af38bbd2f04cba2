#include "cli/observer.h"

#include <stdlib.h>

#include "core/memory.h"

Observer *observer_create(const Parameters *parameters, const Snapshot *snapshot, Error *error)
{
    (void)parameters, (void)snapshot, (void)error;
    return memory_allocate(1, 1);
}

bool observer_record(Observer *observer, const Snapshot *snapshot, Error *error)
{
    (void)observer, (void)snapshot, (void)error;
    return true;
}

void observer_destroy(Observer *observer) { free(observer); }
