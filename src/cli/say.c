#include "cli/say.h"

#include <stdarg.h>
#include <stdio.h>

#include "mpi/comm.h"

void say(const char *format, ...)
{
    if (comm_rank() != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}
