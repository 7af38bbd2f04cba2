/* Checksums against accidents, not against forgery. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of elements [first, first + count) of a list. The sums of the parts add up, modulo 2^64, to that of the
 * whole, however it is divided among ranks. Any change within one word changes it. */
uint64_t checksum_of(const void *elements, size_t size, uint64_t first, size_t count);

/* Of a regular file's length and of a megabyte spread over it, which is all of a small one. 0 if there is no
 * such file. */
uint64_t checksum_sample_file(const char *path);
