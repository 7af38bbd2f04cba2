#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

void add_tests(TCase *tests);

void check_run(const char *name, void (*test)(int), int first, int end)
{
    printf("%-50s", name);
    for (int i = first; i < end; i++) {
        fflush(stdout);
        test(i);
    }
    printf("%3d passed\n", end - first);
}

void check_that(bool holds, const char *file, int line, const char *format, ...)
{
    if (holds)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("FAILED\n%s:%d: ", file, line);
    vprintf(format, arguments);
    va_end(arguments);
    puts("");
    exit(EXIT_FAILURE);
}

int main(void)
{
    add_tests(NULL);
    return EXIT_SUCCESS;
}
