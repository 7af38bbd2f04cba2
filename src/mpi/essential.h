/* The exchange of locally essential trees. All ranks take part, though each waits only for a few. It goes in
 * stages, so that a rank can do other work while those few catch up. */
#pragma once

#include "tree/join.h"

typedef struct Exchange Exchange;

/* What the arguments point to must last until every stage is taken. */
Exchange *exchange_start(const Forest *own, const Sinks *sinks, const Kernels *kernels, const Method *method);

/* Before the first stage: more sinks that want sources, in other bodies. */
void exchange_add_sinks(Exchange *exchange, const Sinks *sinks);

/* Before the first stage, if this rank's own forest is only partly here. */
void exchange_draw_on(Exchange *exchange, Depot depot);

/* Takes the next stage. After them all, the last messages are on their way. */
enum { EXCHANGE_STAGES = 5 };
void exchange_advance(Exchange *exchange);

/* Fits Walk.poll, whose context is then the exchange. */
void exchange_poll(void *context);

/* After the last stage: what this rank's sinks need of all the others. It lasts until exchange_finish. */
const Forest *exchange_forest(Exchange *exchange);

/* Waits until the others have taken what they need. Returns what it all cost this rank, in body pairs. */
double exchange_finish(Exchange *exchange);
