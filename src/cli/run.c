#include "cli/commands.h"
bool command_run(const Arguments *arguments, Error *error) { (void)arguments; return error_failure(error, "run is not built"); }
