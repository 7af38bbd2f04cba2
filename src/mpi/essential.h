/* The exchange of locally essential trees. */
#pragma once

#include "tree/join.h"

typedef struct Exchange Exchange;

/* Collective. The messages travel until exchange_finish. */
Exchange *exchange_start(const Forest *own, const Sinks *sinks, const Kernels *kernels, const Method *method);

/* Fits Walk.poll. */
void exchange_poll(void *exchange);

/* What this rank's sinks need of all the others, to be freed with join_free. */
Forest exchange_finish(Exchange *exchange, const Method *method);
