/* Any parameter file is refused as bad input, or gives values that can be written out and read again. */
#include <assert.h>
#include <stdlib.h>

#include "core/parameters.h"
#include "fuzz.h"

/* A new string, or NULL if the text is refused. */
static char *values_in_force(const char *text)
{
    Parameters *parameters = parameters_create();
    Error error = {0};
    const bool taken =
        parameters_parse(parameters, "/a.ini", text, &error) && parameters_check(parameters, &error);
    assert(error.status == (taken ? STATUS_DONE : STATUS_BAD_INPUT));
    char *values = taken ? parameters_text(parameters) : NULL;
    parameters_destroy(parameters);
    return values;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_copy((Text){(const char *)data, size});
    char *values = values_in_force(text), *again = values ? values_in_force(values) : NULL;
    assert(!values || again);
    free(again);
    free(values);
    free(text);
    return 0;
}
