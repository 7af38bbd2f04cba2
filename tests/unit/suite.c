#include "suite.h"

#include <stdio.h>
#include <stdlib.h>

#include "mpi/comm.h"

int main(int argc, char **argv)
{
    comm_start(&argc, &argv);
    Suite *suite = suite_create(argv[0]);
    TCase *tests = tcase_create("all");
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK); /* MPI does not survive a fork */
    srunner_run_all(runner, CK_SILENT);
    const int failed = srunner_ntests_failed(runner);
    if (failed || comm_rank() == 0)
        srunner_print(runner, CK_NORMAL);
    fflush(stdout);
    srunner_free(runner);
    if (failed) /* the other ranks may be waiting for this one */
        comm_abort(STATUS_FAILED);
    comm_finish();
    return EXIT_SUCCESS;
}
