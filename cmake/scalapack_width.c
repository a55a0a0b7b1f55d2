/* Prints the integer width of the ScaLAPACK that it is linked to. */
#include <stdint.h>
#include <stdio.h>

int64_t numroc_(const int64_t* n, const int64_t* nb, const int64_t* process, const int64_t* first,
                const int64_t* count);

int main(void) {
  /* Of 3 rows in blocks of 1, the first of two processes has 2. It has all 3 if it sees the upper half of nb. */
  const int64_t n = 3, nb = ((int64_t)1 << 32) + 1, zero = 0, two = 2;
  printf("%d-bit integers\n", (int32_t)numroc_(&n, &nb, &zero, &zero, &two) == 3 ? 64 : 32);
  return 0;
}
