#pragma once

#include "analysis/members.h"

/* Collective. The density centre of a galaxy, which must have members on some rank. */
Centre centre_find(const Members *members);
