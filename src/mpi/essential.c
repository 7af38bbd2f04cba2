/* A rank hears the tops of the trees of its own group, and of each other group a summary, which its proxy
 * there prunes from that group's tops. It asks for more only of the ranks whose nodes are still too coarse:
 * its neighbours. A stage reads the letters of the one before, and sends its own. */
#include "mpi/essential.h"

#include <stdlib.h>

#include "core/memory.h"
#include "mpi/circle.h"
#include "mpi/comm.h"
#include "mpi/transfer.h"

/* Below each root. Deep tops spare the ranks of other groups from asking. */
enum { SOLE_GROUP_LEVELS = 2, TOP_LEVELS = 5 };

/* What a byte costs to prune and copy, in body pairs. Long summaries go to the ranks where forces cancel,
 * whose work hangs on a few bodies and changes from step to step, so those ranks are given room to spare. */
#define BYTE_PRICE 2.5
#define SUMMARY_PRICE 10.0

struct Exchange {
    const Forest *own;
    const Kernels *kernels;
    const Method *method;
    Depot depot;
    int self;
    size_t ranks, stage;
    double price;
    Circle circle;

    const Sinks **sinks;
    size_t sink_sets;
    Outline outline;
    Dealings *dealings; /* by rank; a summary counts as the top of the proxy */
    int *askers;
    size_t asker_count, asker_capacity;
    Transfer *sending, *receiving;
    Forest forest;
};

/* What a proxy first tells its clients. Either part is zero if there is none. */
typedef struct {
    DemandBox sample;
    Node root;
} Greeting;

static Package package_in(Parcel parcel) { return (Package){parcel.data, parcel.bytes}; }

static void send(Exchange *exchange, Package package, int rank)
{
    exchange->price += BYTE_PRICE * (double)package.bytes;
    transfer_send(exchange->sending, (Parcel){package.data, package.bytes}, rank);
}

static void send_and_free(Exchange *exchange, Package package, int rank)
{
    send(exchange, package, rank);
    transfer_adopt(exchange->sending, package.data);
}

static Package receive(int rank) { return package_in(transfer_receive(NULL, rank)); }

/* Answers a letter from each of these ranks, unless it is empty. A lone thread answers each as it comes,
 * while the rest are on their way. The caller frees the list of the replies, which last as long as the
 * exchange. */
static Package *reply(Exchange *exchange, const int *ranks, size_t count, const Forest *forest,
                      Package (*compose)(Offering, Package))
{
    Package *letters = memory_allocate(count, sizeof *letters);
    const Offering offering = {forest, exchange->kernels, exchange->method};
    const bool partial = forest == exchange->own && exchange->depot.fetch;
    const size_t together = omp_get_max_threads() > 1 || partial ? count : 1;
    for (size_t first = 0; first < count; first += together) {
        for (size_t r = first; r < first + together; r++)
            letters[r] = receive(ranks[r]);
        if (partial)
            package_stock_up(offering, exchange->depot, letters, count);
#pragma omp parallel for schedule(dynamic) if (together > 1)
        for (size_t r = first; r < first + together; r++) {
            const Package question = letters[r];
            if (question.data)
                letters[r] = compose(offering, question);
            free(question.data);
        }
        for (size_t r = first; r < first + together; r++)
            if (letters[r].data)
                send_and_free(exchange, letters[r], ranks[r]);
    }
    return letters;
}

static bool is_mate(const Exchange *exchange, int rank)
{
    return rank >= exchange->circle.group.first && rank < exchange->circle.group.end &&
           rank != exchange->self;
}

static void greet(Exchange *exchange, const Sinks *sinks)
{
    Greeting *greeting = memory_zeroed(1, sizeof *greeting);
    if (sinks->count && exchange->circle.client_count)
        greeting->sample = demand_sample(sinks, exchange->method);
    if (exchange->own->root_count)
        greeting->root = exchange->own->nodes[exchange->own->roots[0]];
    for (size_t c = 0; c < exchange->circle.client_count; c++)
        send(exchange, (Package){greeting, sizeof *greeting}, exchange->circle.clients[c]);
    transfer_adopt(exchange->sending, greeting);
}

/* The proxies are spread evenly over the job, so their samples are a poll of it. A domain in the outskirts is
 * so wide that most ranks would ask it for more, and it rather puts that in its top. */
static void send_top(Exchange *exchange, const Greeting *greetings)
{
    const Circle *circle = &exchange->circle;
    DemandBox poll[PACKAGE_POLL];
    const size_t size = circle->proxy_count < PACKAGE_POLL ? circle->proxy_count : PACKAGE_POLL;
    size_t count = 0;
    for (size_t b = 0; b < size; b++) {
        poll[count] = greetings[span_share(circle->proxy_count, b, size).first].sample;
        count += poll[count].usual > 0;
    }
    const Offering offering = {exchange->own, exchange->kernels, exchange->method};
    const Package top = exchange->dealings[exchange->self].top =
        package_top(offering, exchange->self, size ? TOP_LEVELS : SOLE_GROUP_LEVELS, poll, count);
    for (int mate = circle->group.first; mate < circle->group.end; mate++)
        if (mate != exchange->self)
            send(exchange, top, mate);
}

static void send_demands(Exchange *exchange, const Greeting *greetings)
{
    const Circle *circle = &exchange->circle;
    const Node **foreign = memory_allocate(circle->proxy_count, sizeof(const Node *));
    size_t count = 0;
    for (size_t p = 0; p < circle->proxy_count; p++)
        if (greetings[p].root.mass > 0)
            foreign[count++] = &greetings[p].root;
    Demand demand = demand_describe(&exchange->outline, foreign, count);
    for (size_t p = 0; p < circle->proxy_count; p++)
        send_and_free(exchange, package_demand(&demand, greetings[p].root.centre), circle->proxies[p]);
    demand_free(&demand);
    free(foreign);
}

static void introduce(Exchange *exchange)
{
    const Circle *circle = &exchange->circle;
    exchange->outline = demand_outline(exchange->sinks, exchange->sink_sets, exchange->method);
    Greeting *greetings = memory_allocate(circle->proxy_count, sizeof *greetings);
    for (size_t p = 0; p < circle->proxy_count; p++) {
        Greeting *greeting = receive(circle->proxies[p]).data;
        greetings[p] = *greeting;
        free(greeting);
    }
    send_top(exchange, greetings);
    if (circle->proxy_count)
        send_demands(exchange, greetings);
    free(greetings);
}

static void add_asker(Exchange *exchange, int rank)
{
    exchange->askers =
        memory_reserve(exchange->askers, &exchange->asker_capacity, exchange->asker_count + 1, sizeof rank);
    exchange->askers[exchange->asker_count++] = rank;
}

/* A client writes to every rank that its summary leaves in doubt, so that rank must be told to expect it. */
static void give_notice(Exchange *exchange, const Package *summaries)
{
    const Circle *circle = &exchange->circle;
    const size_t members = (size_t)team_size(circle->group), clients = circle->client_count;
    int *lists = memory_allocate(members * clients, sizeof *lists);
    size_t *counts = memory_zeroed(members, sizeof *counts);
    for (size_t c = 0; c < clients; c++) {
        const Node **doubts = memory_allocate(package_nodes(summaries[c]), sizeof(const Node *));
        for (size_t d = package_doubts(summaries[c], doubts); d-- > 0;) {
            const size_t member = (size_t)(package_owner(doubts[d]) - circle->group.first);
            int *list = lists + member * clients;
            if (!counts[member] || list[counts[member] - 1] != circle->clients[c])
                list[counts[member]++] = circle->clients[c];
        }
        free(doubts);
    }
    for (size_t m = 0; m < members; m++) {
        const int rank = circle->group.first + (int)m;
        if (rank != exchange->self)
            send(exchange, (Package){lists + m * clients, counts[m] * sizeof *lists}, rank);
        for (size_t a = 0; a < counts[m] && rank == exchange->self; a++)
            add_asker(exchange, lists[m * clients + a]);
    }
    transfer_adopt(exchange->sending, lists);
    free(counts);
}

static void summarise(Exchange *exchange)
{
    const Circle *circle = &exchange->circle;
    for (int mate = circle->group.first; mate < circle->group.end; mate++)
        if (mate != exchange->self)
            exchange->dealings[mate].top = receive(mate);
    if (!circle->proxy_count)
        return;
    const Forest group = join_packages(exchange->dealings + circle->group.first,
                                       (size_t)team_size(circle->group), exchange->kernels, exchange->method);
    Package *letters = reply(exchange, circle->clients, circle->client_count, &group, package_summary);
    give_notice(exchange, letters);
    free(letters);
    join_free(&group);
}

static void read_summaries(Exchange *exchange)
{
    const Circle *circle = &exchange->circle;
    for (size_t p = 0; p < circle->proxy_count; p++)
        exchange->dealings[circle->proxies[p]].top = receive(circle->proxies[p]);
    for (int mate = circle->group.first; mate < circle->group.end; mate++) {
        if (mate == exchange->self)
            continue;
        add_asker(exchange, mate);
        const Package notice = circle->proxy_count ? receive(mate) : (Package){0};
        for (size_t a = 0; a < notice.bytes / sizeof(int); a++)
            add_asker(exchange, ((const int *)notice.data)[a]);
        free(notice.data);
    }
}

/* The nodes that may be too coarse. Rank r's are start[r] to start[r + 1]. */
typedef struct {
    const Node **nodes;
    size_t *start;
    Demand demand; /* which keeps clear of them */
} Doubts;

static Doubts list_doubts(const Exchange *exchange)
{
    const size_t ranks = exchange->ranks;
    size_t most = 0, count = 0;
    for (size_t rank = 0; rank < ranks; rank++)
        most += package_nodes(exchange->dealings[rank].top);
    const Node **listed = memory_allocate(most, sizeof(const Node *));
    Doubts doubts = {
        memory_allocate(most, sizeof(const Node *)), memory_zeroed(ranks + 2, sizeof(size_t)), {0}};
    for (size_t rank = 0; rank < ranks; rank++) {
        if (rank == (size_t)exchange->self || !exchange->dealings[rank].top.data)
            continue;
        const size_t end = count + package_doubts(exchange->dealings[rank].top, listed + count);
        for (; count < end; count++) {
            doubts.start[package_owner(listed[count]) + 2]++;
            exchange->dealings[package_owner(listed[count])].holder = rank;
        }
    }
    for (size_t rank = 0; rank < ranks; rank++)
        doubts.start[rank + 2] += doubts.start[rank + 1];
    for (size_t d = 0; d < count; d++)
        doubts.nodes[doubts.start[package_owner(listed[d]) + 1]++] = listed[d];
    doubts.demand = demand_describe(&exchange->outline, listed, count);
    free(listed);
    return doubts;
}

static void ask(Exchange *exchange)
{
    read_summaries(exchange);
    Doubts doubts = list_doubts(exchange);
    Dealings *dealings = exchange->dealings;
    const size_t *start = doubts.start;
#pragma omp parallel for schedule(dynamic, 8) if (exchange->circle.proxy_count)
    for (size_t rank = 0; rank < exchange->ranks; rank++)
        if (start[rank + 1] > start[rank])
            dealings[rank].question = package_ask(dealings[dealings[rank].holder].top,
                                                  doubts.nodes + start[rank], start[rank + 1] - start[rank],
                                                  &doubts.demand, exchange->kernels, exchange->method);
    for (size_t rank = 0; rank < exchange->ranks; rank++)
        if (start[rank + 1] > start[rank] || is_mate(exchange, (int)rank))
            send(exchange, dealings[rank].question, (int)rank);
    demand_free(&doubts.demand);
    free(doubts.nodes);
    free(doubts.start);
    outline_free(&exchange->outline);
}

static void answer(Exchange *exchange)
{
    Package *letters =
        reply(exchange, exchange->askers, exchange->asker_count, exchange->own, package_answer);
    double neighbours = 0;
    for (size_t a = 0; a < exchange->asker_count; a++)
        neighbours += letters[a].data != NULL;
    comm_count_neighbours(neighbours);
    free(letters);
}

static void await_answers(Exchange *exchange)
{
    double neighbours = 0;
    for (size_t rank = 0; rank < exchange->ranks; rank++)
        if (exchange->dealings[rank].question.data) {
            exchange->dealings[rank].answer = package_in(transfer_receive(exchange->receiving, (int)rank));
            neighbours++;
        }
    comm_count_neighbours(neighbours);
}

Exchange *exchange_start(const Forest *own, const Sinks *sinks, const Kernels *kernels, const Method *method)
{
    Exchange *exchange = memory_allocate(1, sizeof *exchange);
    *exchange = (Exchange){own,
                           kernels,
                           method,
                           .self = comm_rank(),
                           .ranks = (size_t)comm_size(),
                           .circle = circle_of(comm_rank(), comm_size()),
                           .dealings = memory_zeroed((size_t)comm_size(), sizeof(Dealings)),
                           .sending = transfer_create(),
                           .receiving = transfer_create()};
    exchange_add_sinks(exchange, sinks);
    greet(exchange, sinks);
    return exchange;
}

void exchange_add_sinks(Exchange *exchange, const Sinks *sinks)
{
    const size_t last = exchange->sink_sets++;
    exchange->sinks = memory_resize(exchange->sinks, last, last + 1, sizeof(const Sinks *));
    exchange->sinks[last] = sinks;
}

void exchange_draw_on(Exchange *exchange, Depot depot) { exchange->depot = depot; }

void exchange_advance(Exchange *exchange)
{
    static void (*const stages[EXCHANGE_STAGES])(Exchange *) = {introduce, summarise, ask, answer,
                                                                await_answers};
    stages[exchange->stage++](exchange);
}

void exchange_poll(void *context)
{
    const Exchange *exchange = context;
    transfer_poll(exchange->sending);
    if (exchange->receiving)
        transfer_poll(exchange->receiving);
}

const Forest *exchange_forest(Exchange *exchange)
{
    transfer_finish(exchange->receiving);
    exchange->receiving = NULL;
    Dealings *dealings = exchange->dealings;
    transfer_adopt(exchange->sending, dealings[exchange->self].top.data);
    dealings[exchange->self].top = (Package){0};
    exchange->forest = join_packages(dealings, exchange->ranks, exchange->kernels, exchange->method);
    for (size_t rank = 0; rank < exchange->ranks; rank++) {
        transfer_adopt(exchange->sending, dealings[rank].question.data);
        exchange->price +=
            (is_mate(exchange, (int)rank) ? BYTE_PRICE : SUMMARY_PRICE) * (double)dealings[rank].top.bytes +
            BYTE_PRICE * (double)dealings[rank].answer.bytes;
        free(dealings[rank].top.data);
        free(dealings[rank].answer.data);
    }
    return &exchange->forest;
}

double exchange_finish(Exchange *exchange)
{
    join_free(&exchange->forest);
    transfer_finish(exchange->sending);
    circle_free(&exchange->circle);
    free(exchange->dealings);
    free(exchange->askers);
    free(exchange->sinks);
    const double price = exchange->price;
    free(exchange);
    return price;
}
