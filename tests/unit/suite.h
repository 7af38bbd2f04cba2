/* Each test_*.c is a program that runs on any number of ranks. Its `Ranks:` comment lists the counts
 * that `make test` uses; without one it runs on a single rank. */
#pragma once

#include <check.h>

/* Defined by each test program. */
void add_tests(TCase *tests);
