#include "mpi/circle.h"

#include <stdlib.h>

#include "core/memory.h"

enum { LARGEST_SOLE_GROUP = 32 };

static void meet_groups(Circle *circle, Team team, int place)
{
    if (team.depth < circle->group.depth) {
        meet_groups(circle, team_half(team, false), place);
        meet_groups(circle, team_half(team, true), place);
    } else if (team.first != circle->group.first) {
        circle->proxies[circle->proxy_count++] = team.first + place % team_size(team);
        for (int client = team.first + place; client < team.end; client += team_size(circle->group))
            circle->clients[circle->client_count++] = client;
    }
}

Circle circle_of(int rank, int ranks)
{
    const Team all = {0, ranks, 0};
    Circle circle = {.group = all};
    while (ranks > LARGEST_SOLE_GROUP && 2L << 2 * circle.group.depth <= ranks)
        circle.group = team_half(circle.group, rank >= team_middle(circle.group));
    /* Groups differ by one rank at most, so none has more than two clients of a proxy. */
    const size_t groups = (size_t)1 << circle.group.depth;
    circle.proxies = memory_allocate(3 * groups, sizeof(int));
    circle.clients = circle.proxies + groups;
    meet_groups(&circle, all, rank - circle.group.first);
    return circle;
}

void circle_free(Circle *circle) { free(circle->proxies); }
