! Lets driver.py call through the Fortran module.
#include "macros.inc"
#define NAME(routine) JOIN(JOIN(getrf_,X),routine)
#define CALLS "fortran_calls.inc"
#include "four_precisions.inc"
