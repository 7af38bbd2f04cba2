/* A snapshot as a PNG picture: surface density on a logarithmic scale, with the time and a scale bar. */
#pragma once

#include "analysis/png_file.h"
#include "analysis/view.h"

/* Collective. Pass the same view, zero at first, for every frame of a series. */
bool picture_draw(View *view, const Snapshot *snapshot, const Parameters *parameters, Png *png, Error *error);

/* Collective. The same, into a file that appears whole or not at all. */
bool picture_write(const char *path, View *view, const Snapshot *snapshot, const Parameters *parameters,
                   Error *error);
