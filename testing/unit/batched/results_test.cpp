// Results at the limits: inverses whose products leave the range, and members that fail where no info says so.
#include <algorithm>
#include <cmath>

#include "api/batch_arguments.hpp"
#include "testing/support/scaled_matrix.hpp"
#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

using BatchResults = BatchFixture;

TEST_P(BatchResults, InversesStayInRangeHoweverRowsOrColumnsAreScaled) {
  for (const Int n : {2, 3, 13, 24, is_on(Machine::Kind::cuda) ? 150 : 70}) {
    const std::vector<ScaledMatrix> a = widely_scaled_matrices(precision(), n);
    std::vector<Matrix> members(a.size());
    std::ranges::transform(a, members.begin(), &ScaledMatrix::matrix);
    StoredBatch batch = store_batch(Form::strided, members, members, 2);
    batch.getrf();
    EXPECT_EQ(batch.getri(), std::vector<Int>(a.size()));
    const std::vector<Matrix> x = batch.b.fetch();
    for (size_t i = 0; i < a.size(); ++i) EXPECT_TRUE(a[i].has_inverse(precision(), x[i]));
  }
}

// The pivots are ordinary, so only the overflow itself shows that a column needs another scale.
TEST_P(BatchResults, AnInverseNearOverflowIsFinite) {
  const auto [pivot, entry] = precision().single ? std::pair(0x1p40, 0x1p110) : std::pair(0x1p400, 0x1p900);
  const Matrix block = from_rows({{pivot, entry}, {0, 1 / pivot}});
  const Matrix inverse = from_rows({{1 / pivot, -entry}, {0, pivot}});
  // At the last order a GPU keeps no columns in shared memory.
  const bool long_columns = is_on(Machine::Kind::cuda) && precision().letter == 'z';
  for (const Int n : {2, 7, 40, long_columns ? 1810 : 70}) {
    const Matrix a = inside_identity(block, n, n - 2);
    StoredBatch batch = store_batch(Form::strided, {a}, {a});
    batch.getrf();
    batch.getri();
    EXPECT_TRUE(batch.b.fetch()[0] == inside_identity(inverse, n, n - 2)) << n;
  }
}

// As behind MAGMA's names and cuBLAS's.
TEST_P(BatchResults, WithoutInfosAFailedMemberKeepsNothingThatPassesForAResult) {
  using enum Batch::Routine;
  const auto is_nan = [](Scalar x) { return std::isnan(x.real()); };
  const auto is_finite = [](Scalar x) { return std::isfinite(std::abs(x)); };
  const auto real_size = static_cast<int64_t>(precision().size / (precision().complex ? 2 : 1));
  const int index = (precision().complex ? 2 : 0) + (precision().single ? 0 : 1);
  for (const auto& [n, nrhs] : {std::pair<Int, Int>{2, 2}, {2, 40}, {5, 5}, {5, 40}, {40, 2}, {40, 40}}) {
    for (const auto& [routine, has_info] : {std::pair(getrs, false), {getri, false}, {getri, true}}) {
      if (routine == getri && nrhs != n) continue;
      const Matrix b = routine == getri ? identity(n) : random(n, nrhs);
      const std::vector<Matrix> a{random(n, n), random(n, n), filled(n, n, 1)};
      // Only cuBLAS's getri has infos, and it takes pointers.
      StoredBatch batch = store_batch(has_info ? Form::pointers : Form::strided, a, {b, b, b});
      const auto matrices = [&, as_pointers = has_info](const char* name, const StoredOperand& x) {
        return as_pointers ? api::pointers(name, x.pointers.at().memory, x.ld)
                           : api::strided(name, x.first().memory, x.ld, x.stride);
      };
      batch.getrf();
      batch.set_pivot(0, n - 1, n + 1);
      const api::BatchArguments arguments{.routine = routine,
                                          .n = {n},
                                          .nrhs = {nrhs},
                                          .a = matrices("dA", batch.a),
                                          .ipiv = batch.ipiv.at().memory,
                                          .b = matrices("dB", batch.b),
                                          .pivots_in_a_row = true,
                                          .inverts_singular = has_info,
                                          .has_info = has_info};
      Int* const infos = has_info ? static_cast<Int*>(batch.info.at()) : nullptr;
      must_succeed(api::enqueue_batch("", nullptr, arguments, infos, 3, index,
                                      {static_cast<int64_t>(precision().size), real_size}));
      const std::vector<Matrix> x = batch.b.fetch();
      EXPECT_TRUE(std::ranges::all_of(x[0].elements, is_nan)) << n << " x " << nrhs;
      EXPECT_TRUE(solves(precision(), 'N', a[1], x[1], b));
      EXPECT_FALSE(std::ranges::all_of(x[2].elements, is_finite)) << n << " x " << nrhs;
    }
  }
}

RUN_ACROSS(precisions, BatchResults, batch_machines);

}  // namespace
}  // namespace getrf::testing
