// The smallest calls that reach every kernel, few enough for compute-sanitizer: --gtest_filter='*KernelVariants*'.
#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class KernelVariants : public Fixture {
 protected:
  void expect_lu(Int m, Int n) {
    const Matrix a = random(m, n, m);
    EXPECT_TRUE(is_lu(precision(), a, factor(a))) << m << " x " << n;
  }
};

// One row to a thread, two, and twice the threads.
TEST_P(KernelVariants, ShortLeaves) {
  for (const Int m : {20, 130, 260}) expect_lu(m, 20);
}

// Wider than a leaf's registers hold, so that the leaf also updates its own later columns.
TEST_P(KernelVariants, LeafOfSeveralBlocks) { expect_lu(520, 35); }

// A thread holds 2 rows from the first height on, and 4 from the second; beyond the third, a cluster is too small.
TEST_P(KernelVariants, TallLeaves) {
  for (const Int m : {4100, 8200, 16400}) expect_lu(m, 2);
}

TEST_P(KernelVariants, SwapsAndSolvesWithPivotsOnTheDevice) {
  set_nb(12);
  const Matrix a = random(30, 45, 1);
  Operand operand = operand_for(a);
  operand.keep_pivots_on(0);
  operand.factor();
  EXPECT_TRUE(is_lu(precision(), a, operand.fetch()));
}

RUN_ACROSS(entry_points, KernelVariants, {host_machine, cuda_machine, portable_cuda_machine, any_height_cuda_machine},
           [](const Variant& v) { return v.entry->name == "native"; });

class MoreKernelVariants : public KernelVariants {};

// More exchanges than a block has threads. The CPU takes the leaves, which are the slowest to check.
TEST_P(MoreKernelVariants, SwapsAndSolvesOfAWidePanel) {
  set_nb(520);
  expect_lu(520, 523);
}

// In double, products in large tiles. In double complex, columns of L that are longer than shared memory.
TEST_P(MoreKernelVariants, LongColumns) { expect_lu(precision().single ? 300 : 15000, 240); }

RUN_ACROSS(entry_points, MoreKernelVariants, {cuda_machine},
           [](const Variant& v) { return v.entry->name == "gpu" && v.panel == PanelPlace::cpu; });

}  // namespace
}  // namespace getrf::testing
