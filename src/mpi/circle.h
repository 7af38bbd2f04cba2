/* Whom a rank deals with in every exchange. The job falls into about sqrt(P) groups, which are the teams of
 * one depth. In each other group the rank has a proxy, which speaks for that group; it is that proxy's
 * client. */
#pragma once

#include "mpi/team.h"

typedef struct {
    Team group;
    size_t proxy_count, client_count;
    int *proxies, *clients;
} Circle;

Circle circle_of(int rank, int ranks);
void circle_free(Circle *circle);
