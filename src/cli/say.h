#pragma once

/* One line on rank 0's stderr; the newline is added. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
