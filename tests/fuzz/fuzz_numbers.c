/* Whatever strtod reads as a decimal number, text_to_number reads as the very same one. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *string = text_copy((Text){(const char *)data, size < 100 ? size : 100}), *end;
    const double expected = strtod(string, &end);
    double number;
    const bool read = text_to_number(text_of(string), '.', &number);
    if (*string && strspn(string, "0123456789+-.eE") == strlen(string)) {
        assert(read == !*end);
        assert(!read || (number == expected && signbit(number) == signbit(expected)));
    }
    free(string);
    return 0;
}
