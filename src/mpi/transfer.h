/* Messages of any size between pairs of ranks. Arrays have an element for each rank. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *data;
    size_t bytes; /* 0 for no message */
} Parcel;

typedef struct Transfer Transfer;

/* As many of these bytes as one message or one write may carry, since MPI counts in int. */
size_t transfer_chunk(size_t bytes);
void transfer_limit_chunks(size_t bytes);

/* Collective: tells each rank the count meant for it. */
void transfer_counts(const uint64_t *outgoing, uint64_t *incoming);

/* The incoming parcels must have the sizes that their senders gave. */
Transfer *transfer_start(const Parcel *outgoing, const Parcel *incoming);

/* MPI moves large messages only while it is being called. */
void transfer_poll(Transfer *transfer);

void transfer_finish(Transfer *transfer);
