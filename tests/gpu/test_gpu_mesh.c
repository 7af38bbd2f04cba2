/* The mesh's tests, with the short range on the GPU. They need FFTW and MPI, which test_gpu.c does without.
 */
#include "../unit/suite.h"
#include "device.h"

void add_cpu_tests(TCase *tests);
#define add_tests add_cpu_tests
#include "../unit/test_mesh.c" /* NOLINT(bugprone-suspicious-include) */
#undef add_tests

START_TEST(the_gpu_keeps_the_promise_in_a_box)
{
    Trial *trial =
        trial_start(&boxes[_i], periodic((GravitySettings){.device = DEVICE_GPU,
                                                           .kernel = (Kernel)(_i % 2),
                                                           .mesh = boxes[_i].count > 600 ? 0 : 40}));
    ck_assert(strcmp(gravity_state(trial->gravity)->device, "gpu") == 0);
    assert_promise(trial, 0);
    trial_end(trial);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_gpu_keeps_the_promise_in_a_box, 0, BOX_COUNT);
    if (!is_quick()) {
        add_cpu_tests(tests);
        return;
    }
    tcase_add_test(tests, the_two_ranges_add_up_for_any_active_set);
    tcase_add_test(tests, keeps_the_promise_with_open_boundaries);
}
