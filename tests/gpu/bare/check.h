/* As much of Check as the GPU's tests use, for a host that lacks it. The first failure ends the program. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <string.h>

typedef struct TCase TCase;

void check_run(const char *name, void (*test)(int), int first, int end);
void check_that(bool holds, const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#define START_TEST(name) static void name(int _i __attribute__((unused)))
#define END_TEST
#define tcase_add_loop_test(tests, test, first, end) ((void)(tests), check_run(#test, test, first, end))
#define tcase_add_test(tests, test) tcase_add_loop_test(tests, test, 0, 1)

#define ck_assert_msg(holds, ...) check_that(holds, __FILE__, __LINE__, __VA_ARGS__)
#define ck_assert(holds) ck_assert_msg(holds, "%s", #holds)
#define ck_assert_uint_eq(a, b) ck_assert((a) == (b))
#define ck_assert_double_lt(a, b) ck_assert((a) < (b))
#define ck_assert_double_eq_tol(a, b, tolerance) ck_assert(fabs((a) - (b)) < (tolerance))
#define ck_assert_mem_eq(a, b, bytes) ck_assert(memcmp(a, b, bytes) == 0)
