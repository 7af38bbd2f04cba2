#pragma once

/* IEEE 754 binary128, under the one name that gcc and clang both know on every processor. */
typedef float Quad __attribute__((mode(TF)));
