/* The bytes of a PNG file. */
#pragma once

#include "analysis/lettering.h"
#include "core/error.h"

typedef struct {
    void *data; /* for the caller to free */
    size_t size, capacity;
} Png;

/* Fills an empty one. */
void png_encode(Image image, Png *png, Error *error);
