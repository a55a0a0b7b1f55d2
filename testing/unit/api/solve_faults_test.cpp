// Every allocation, copy and launch fails in turn in the calls that use factors, and in the copies.
#include "testing/support/fixture.hpp"

namespace getrf::testing::solve_faults {
namespace {

constexpr Int n = 11;
constexpr Int nrhs = 3;
constexpr Int nb = 4;

/// The factors serve as A too. On the devices, the matrices are aligned only to their real type.
struct Operands {
  Matrix a, b;
  std::vector<Int> ipiv;
  StoredMatrix da, db, dealt;
  double rcond = 0;
  Int info = 0;
};

struct Routine {
  const char* name;
  bool writes_devices;
  Int (*call)(Operands&);

  friend std::ostream& operator<<(std::ostream& out, const Routine& routine) { return out << routine.name; }
};

const std::array routines{
    Routine{
        "getrs", false,
        [](Operands& o) { return getrf_zgetrs('N', n, nrhs, &o.a(0, 0), n, o.ipiv.data(), &o.b(0, 0), n, &o.info); }},
    Routine{"gesv", false,
            [](Operands& o) { return getrf_zgesv(n, nrhs, &o.a(0, 0), n, o.ipiv.data(), &o.b(0, 0), n, &o.info); }},
    Routine{"getrs_gpu", true,
            [](Operands& o) {
              return getrf_zgetrs_gpu('C', n, nrhs, o.da.data(), n, o.ipiv.data(), o.db.data(), n, &o.info);
            }},
    Routine{"getrs_mgpu", true,
            [](Operands& o) {
              return getrf_zgetrs_mgpu(2, 'N', n, nrhs, nb, Address{o.dealt.parts.data()}, n, o.ipiv.data(),
                                       o.db.data(), n, &o.info);
            }},
    Routine{
        "gesv_gpu", true,
        [](Operands& o) { return getrf_zgesv_gpu(n, nrhs, o.da.data(), n, o.ipiv.data(), o.db.data(), n, &o.info); }},
    Routine{"getri_gpu", true, [](Operands& o) { return getrf_zgetri_gpu(n, o.da.data(), n, o.ipiv.data(), &o.info); }},
    Routine{"gecon_gpu", false,
            [](Operands& o) { return getrf_zgecon_gpu('1', n, o.da.data(), n, 1, &o.rcond, &o.info); }},
    Routine{"scatter", true,
            [](Operands& o) {
              return getrf_scatter_matrix(2, n, nrhs, 2, sizeof(Scalar), &o.b(0, 0), n, o.dealt.parts.data(), n);
            }},
};

class FaultyRoutine : public ::testing::TestWithParam<Routine> {
 protected:
  [[nodiscard]] Operands fresh_operands() {
    const Storage storage{.offset = 8, .ngpu = 2, .nb = nb};
    const Matrix b = random_matrix(z, n, nrhs, 2);
    Operands operands{factors.lu,
                      b,
                      factors.ipiv,
                      {context, z, factors.lu, Place::device, storage},
                      {context, z, b, Place::device, storage},
                      {context, z, factors.lu, Place::devices, storage}};
    context.settings().offload_min = 0;
    must_succeed(getrf_release());
    return operands;
  }

  /// Every element that a routine could write.
  static std::vector<Scalar> contents(const Operands& o) {
    std::vector<Scalar> all{o.rcond};
    for (const Matrix& a : {o.a, o.b, o.da.fetch(), o.db.fetch(), o.dealt.fetch()}) {
      all.insert(all.end(), a.elements.begin(), a.elements.end());
    }
    return all;
  }

  const Precision& z = precision_named('z');
  Context context{shuffled_machine, 1, {.widest_leaf = 64}};
  const Factors factors = factor(context, {shuffled_machine, &z, &entry_named("small")}, random_matrix(z, n, n, 1));
};

TEST_P(FaultyRoutine, ReportsEachFailureOrGetsAroundIt) {
  Operands first = fresh_operands();
  const std::vector<Scalar> before = contents(first);
  ASSERT_EQ(GetParam().call(first), 0);
  const std::vector<Scalar> expected = contents(first);
  Faults& faults = context.shuffled().faults();
  for (Trigger* trigger : {&faults.failed_allocation, &faults.failed_enqueue, &faults.failed_late}) {
    bool fired = true;
    // The last round, in which nothing fails, is the next call.
    for (int64_t k = 0; fired && !HasFailure(); ++k) {
      SCOPED_TRACE(::testing::Message() << "occurrence " << k);
      Operands operands = fresh_operands();
      trigger->arm(k);
      const Int result = GetParam().call(operands);
      fired = trigger->has_fired();
      trigger->disarm();
      EXPECT_TRUE(fired || k > 0);
      EXPECT_TRUE(context.shuffled().idle());
      if (!fired || (trigger == &faults.failed_allocation && result == 0)) {
        EXPECT_EQ(result, 0) << getrf_last_error();
        EXPECT_TRUE(are_close(contents(operands), expected));
      } else if (trigger == &faults.failed_allocation) {
        EXPECT_TRUE(result == GETRF_ERROR_DEVICE_MEMORY || result == GETRF_ERROR_HOST_MEMORY) << result;
        EXPECT_TRUE(contents(operands) == before);
      } else if (GetParam().writes_devices || result != GETRF_ERROR_INCOMPLETE) {
        EXPECT_EQ(result, GETRF_ERROR_DEVICE);
        EXPECT_TRUE(GetParam().writes_devices || contents(operands) == before);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Of, FaultyRoutine, ::testing::ValuesIn(routines), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace getrf::testing::solve_faults
