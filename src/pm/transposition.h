/* The exchange of a mesh's x and y axes among the ranks. Every function is collective. */
#pragma once

#include "pm/mesh.h"

/* Also allocates the mesh's values, with the room that the exchange needs. */
Transposition *transposition_create(Mesh *mesh);
void transposition_run(Transposition *transposition);
void transposition_destroy(Transposition *transposition);
