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

/* Letters, whose size the receiver does not know and which may be empty. Those from one rank arrive in order.
 */
Transfer *transfer_create(void);
void transfer_send(Transfer *transfer, Parcel letter, int rank);

/* The caller frees the data, which is NULL if the letter is empty. Given a transfer, it may arrive as late as
 * the end of that. */
Parcel transfer_receive(Transfer *transfer, int rank);

/* Frees this block, if any, when the transfer ends. */
void transfer_adopt(Transfer *transfer, void *block);

/* MPI moves large messages only while it is being called. */
void transfer_poll(Transfer *transfer);

void transfer_finish(Transfer *transfer);
