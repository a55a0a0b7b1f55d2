// A bad argument fails the call, and a bad entry of an array fails its member alone. Neither touches anything.
#include <gmock/gmock.h>

#include <limits>

#include "testing/unit/batched/stored_batch.hpp"

namespace getrf::testing {
namespace {

class BatchArguments : public BatchFixture {
 protected:
  /// Changes entry 1 of a device array for the time of `call`.
  template <class Entry>
  static std::vector<Int> with_second_entry(const Buffer& array, Entry value, auto call) {
    std::vector<Entry> entries(array.size / sizeof(Entry));
    array.read(entries.data());
    const std::vector<Entry> before = entries;
    entries[1] = value;
    array.write(entries.data());
    std::vector<Int> infos = call();
    array.write(before.data());
    return infos;
  }
};

TEST_P(BatchArguments, EachPositionOfAStridedSolveIsReported) {
  const std::vector<Matrix> b = random_members(4, 2, 3);
  const StoredBatch batch = store_batch(Form::strided, random_members(4, 4, 3), b);
  struct Request {
    char trans;
    Int n, nrhs;
    Address a;
    Int lda;
    int64_t stride_a;
    Address ipiv, b;
    Int ldb;
    int64_t stride_b;
    Address info;
    int64_t count;
  };
  const auto expect = [&](Int position, const std::function<void(Request&)>& spoil) {
    Request r{'N',
              4,
              2,
              batch.a.first(),
              5,
              batch.a.stride,
              batch.ipiv.at(),
              batch.b.first(),
              5,
              batch.b.stride,
              batch.info.at(),
              3};
    spoil(r);
    EXPECT_EQ(CALL(getrs_strided, handle(), r.trans, r.n, r.nrhs, r.a, r.lda, r.stride_a, r.ipiv, r.b, r.ldb,
                   r.stride_b, r.info, r.count),
              -position);
    EXPECT_THAT(getrf_last_error(), ::testing::StartsWith("argument " + std::to_string(position) + " ("));
  };
  expect(2, [](Request& r) { r.trans = 'X'; });
  expect(3, [](Request& r) { r.n = -1; });
  expect(3, [](Request& r) { r.n = std::numeric_limits<Int>::max(); });
  expect(4, [](Request& r) { r.nrhs = -1; });
  expect(5, [](Request& r) { r.a = {}; });
  expect(5, [](Request& r) { r.a = {static_cast<std::byte*>(r.a) + 1}; });
  expect(6, [](Request& r) { r.lda = 3; });
  expect(6, [](Request& r) { r.lda = r.n = 0; });
  expect(7, [](Request& r) { r.stride_a = -1; });
  expect(7, [](Request& r) { r.stride_a = std::numeric_limits<int64_t>::max(); });
  expect(8, [](Request& r) { r.ipiv = {}; });
  expect(9, [](Request& r) { r.b = {}; });
  expect(9, [](Request& r) { r.b = r.a; });
  expect(10, [](Request& r) { r.ldb = 3; });
  for (const int64_t stride : {0, 3, 4, 5, 8}) expect(11, [&](Request& r) { r.stride_b = stride; });
  expect(12, [](Request& r) { r.info = {}; });
  expect(13, [](Request& r) { r.count = -1; });
  EXPECT_TRUE(batch.b.fetch() == b);
  EXPECT_EQ(batch.info.integers(), std::vector<Int>(4, 99));
}

TEST_P(BatchArguments, NullArraysAreReported) {
  const StoredBatch batch = store_batch(Form::varying, random_members(4, 4, 3), random_members(4, 2, 3));
  const std::vector<Address> arrays{batch.a.rows.at(), batch.b.columns.at(),     batch.a.pointers.at(),
                                    batch.a.lds.at(),  batch.ipiv_pointers.at(), batch.b.pointers.at(),
                                    batch.b.lds.at(),  batch.info.at()};
  for (Int i = 0; i < std::ssize(arrays); ++i) {
    std::vector<Address> p = arrays;
    p[i] = {};
    EXPECT_EQ(CALL(gesv_vbatched, handle(), 4, 2, p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], 3), -(i + 4));
  }
  EXPECT_EQ(CALL(getrf_batched, handle(), 4, 4, arrays[2], 3, arrays[4], arrays[7], 3), -5);
  EXPECT_EQ(CALL(getrf_nopiv_batched, handle(), 4, 4, arrays[2], 4, nullptr, 3), -6);
  EXPECT_EQ(batch.info.integers(), std::vector<Int>(4, 99));
}

TEST_P(BatchArguments, AnEmptyBatchNeedsNoMemory) {
  EXPECT_EQ(CALL(gesv_strided, nullptr, 4, 2, nullptr, 4, 0, nullptr, nullptr, 4, 0, nullptr, 0), 0);
  EXPECT_EQ(CALL(getrf_vbatched, nullptr, 4, 4, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, 0), 0);
  EXPECT_EQ(last_path().route, Route::none);
}

TEST_P(BatchArguments, MembersMayLieBetweenEachOthersColumns) {
  const StoredMatrix stacked = store(from_rows({{1, 2}, {2, 2}, {4, 1}, {2, 1}}), Place::device);
  const Buffer ipiv = context->device_integers({0, 0, 0, 0});
  const Buffer infos = context->device_integers({9, 9, 9});
  EXPECT_EQ(CALL(getrf_strided, handle(), 2, 2, stacked.data(), 4, 2, ipiv.at(), infos.at(), 3), -6);
  ASSERT_EQ(CALL(getrf_strided, handle(), 2, 2, stacked.data(), 4, 2, ipiv.at(), infos.at(), 2), 0);
  EXPECT_TRUE(stacked.fetch() == from_rows({{2, 2}, {0.5, 1}, {4, 1}, {0.5, 0.5}}));
  EXPECT_EQ(ipiv.integers(), (std::vector<Int>{2, 2, 1, 2}));
}

TEST_P(BatchArguments, ABadPivotIsItsMembersError) {
  for (const auto& [n, nrhs] : {std::pair<Int, Int>{2, 2}, {4, 4}, {40, 1}, {40, 40}}) {
    const std::vector<Matrix> a = random_members(n, n, 4);
    const std::vector<Matrix> b = random_members(n, nrhs, 4, 2);
    StoredBatch batch = store_batch(Form::strided, a, b);
    batch.getrf();
    batch.set_pivot(0, 0, 0);
    batch.set_pivot(2, n - 1, n + 1);
    batch.set_pivot(3, 1, std::numeric_limits<Int>::max());
    EXPECT_EQ(batch.getrs('N'), (std::vector<Int>{-8, 0, -8, -8}));
    EXPECT_TRUE(solves(precision(), 'N', a[1], batch.b.fetch()[1], b[1]));
    if (nrhs == n) {
      EXPECT_EQ(batch.getri(), (std::vector<Int>{-6, 0, -6, -6}));
    }
    const std::vector<Matrix> x = batch.b.fetch();
    EXPECT_TRUE(x[0] == b[0] && x[2] == b[2] && x[3] == b[3]);
  }
}

TEST_P(BatchArguments, ABadEntryOfAnArrayIsItsMembersError) {
  // Under a loose bound, the kernels take the members in classes of sizes.
  for (const auto& [n, bound] :
       {std::pair<Int, Int>{2, 2}, {4, 4}, {40, 40}, {170, 170}, {4, 1 << 20}, {40, 1 << 20}, {170, 1 << 20}}) {
    if (bound > n && is_one_by_one()) continue;
    const std::vector<Matrix> a(3, identity(n));
    const std::vector<Matrix> b = random_members(n, 2, 3);
    StoredBatch batch = store_batch(Form::varying, a, b);
    batch.a.most_rows = batch.a.most_columns = bound;
    batch.getrf();
    const auto expect = [&](Int position, const Buffer& array, auto value) {
      EXPECT_EQ(with_second_entry(array, value, [&] { return batch.gesv(); }), (std::vector<Int>{0, -position, 0}));
      EXPECT_EQ(with_second_entry(array, value, [&] { return batch.getrs('T'); }),
                (std::vector<Int>{0, -position - 1, 0}));
    };
    const void* const null = nullptr;
    expect(4, batch.a.rows, Int{-1});
    expect(4, batch.a.rows, Int{bound + 1});
    expect(5, batch.b.columns, Int{3});
    expect(6, batch.a.pointers, null);
    expect(6, batch.a.pointers, static_cast<std::byte*>(batch.a.first()) + 1);
    expect(7, batch.a.lds, Int{n - 1});
    expect(8, batch.ipiv_pointers, null);
    expect(9, batch.b.pointers, null);
    expect(10, batch.b.lds, Int{0});
    EXPECT_TRUE(batch.a.fetch() == a && batch.b.fetch() == b);
  }
}

RUN_ACROSS(precisions, BatchArguments, batch_machines,
           [](const Variant& v) { return v.precision->letter == 'd' || v.precision->letter == 'c'; });

}  // namespace
}  // namespace getrf::testing
