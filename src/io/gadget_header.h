/* The classic header of GADGET's formats 1 and 2, as offsets into its 256 bytes. */
#pragma once

enum {
    GADGET_COUNTS = 0,  /* uint32[6] */
    GADGET_MASSES = 24, /* double[6] */
    GADGET_TIME = 72,
    GADGET_REDSHIFT = 80,
    GADGET_TOTALS = 96, /* uint32[6] */
    GADGET_FILES = 124, /* uint32 */
    GADGET_BOX_SIZE = 128,
    GADGET_OMEGA_MATTER = 136,
    GADGET_OMEGA_LAMBDA = 144,
    GADGET_HUBBLE = 152,
    /* The format has no units. Ours go in its unused bytes: GADGET_UNITS_TAG, then length, mass,
     * velocity, G. */
    GADGET_UNITS = 216,
    GADGET_HEADER_SIZE = 256,
};

#define GADGET_UNITS_TAG "OrbisCGS"

/* A Fortran record has its size before and after it. In format 2, one that holds a tag precedes
 * each block. */
enum { RECORD_MARKER = 4, TAG_RECORD = 16 };
