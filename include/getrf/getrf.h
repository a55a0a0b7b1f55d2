/* libgetrf: dense LU factorization on GPUs, for C99 and C++.
 *
 * X in a name is s, d, c or z: float, double, or their complex forms. Storage, pivots and info are LAPACK's. Unless
 * its comment says otherwise, a call returns 0, -i if argument i is bad, or a getrf_status. A call with an info
 * argument returns what it stores there. A bad argument leaves the operands untouched.
 *
 * No call needs an init, and any thread may call at any time. A blocking call starts after earlier work on the default
 * stream of each device involved (see getrf_set_stream for another), and has finished when it returns. */
#ifndef GETRF_GETRF_H
#define GETRF_GETRF_H

#include <getrf/async.h>
#include <getrf/band.h>
#include <getrf/batched.h>
#include <getrf/factor.h>
#include <getrf/factors.h>
#include <getrf/memory.h>
#include <getrf/runtime.h>
#include <getrf/solve.h>
#include <getrf/status.h>
#include <getrf/types.h>

#endif
