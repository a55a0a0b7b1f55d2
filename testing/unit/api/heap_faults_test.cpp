// Every allocation from the C++ heap fails in turn. An exception in a destructor or an OpenMP region would abort.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <new>

#include "testing/support/fixture.hpp"

extern "C" {
// Some xerbla end the program.
void xerbla_(const char* /*routine*/, const getrf_int_t* /*position*/, size_t /*length*/) {}

void zgetrf_(const getrf_int_t* m, const getrf_int_t* n, void* a, const getrf_int_t* lda, getrf_int_t* ipiv,
             getrf_int_t* info);
void zgetrs_(const char* trans, const getrf_int_t* n, const getrf_int_t* nrhs, const void* a, const getrf_int_t* lda,
             const getrf_int_t* ipiv, void* b, const getrf_int_t* ldb, getrf_int_t* info);
void zgesv_(const getrf_int_t* n, const getrf_int_t* nrhs, void* a, const getrf_int_t* lda, getrf_int_t* ipiv, void* b,
            const getrf_int_t* ldb, getrf_int_t* info);
}

namespace {

thread_local getrf::testing::Trigger failed_new;

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return failed_new.fires() ? nullptr : std::malloc(bytes);
}
void* operator new(size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)

namespace getrf::testing::heap_faults {
namespace {

class FaultyHeap : public Fixture {};

TEST_P(FaultyHeap, GivesACodeAndLetsTheNextCallWork) {
  const Matrix a = random(40, 30, 1);
  set_nb(8);
  bool fired = true;
  for (int64_t k = 0; fired && !HasFailure(); ++k) {
    SCOPED_TRACE(::testing::Message() << "occurrence " << k);
    Operand operand = operand_for(a, {.ngpu = 2, .nb = 8});
    must_succeed(getrf_release());
    const Request request = operand.request();
    failed_new.arm(k);
    const Int result = entry().call(request);
    fired = failed_new.has_fired();
    failed_new.disarm();
    if (!fired || result == 0) {
      EXPECT_TRUE(is_lu(precision(), a, operand.fetch()));
      EXPECT_TRUE(k > 0 || entry().route == Route::cpu);
    } else if (result != GETRF_ERROR_INCOMPLETE) {
      EXPECT_EQ(result, GETRF_ERROR_HOST_MEMORY);
      EXPECT_TRUE(entry().route == Route::device || operand.fetch().lu == a);
    }
  }
}

RUN_ACROSS(entry_points, FaultyHeap, {host_machine}, [](const Variant& v) {
  return v.precision->letter == 'd' && v.entry->name != "async" && v.entry->name != "drop_in";
});

constexpr Int n = 8;
constexpr Int nrhs = 12;

struct System {
  Matrix a = random_matrix(precision_named('z'), n, n, 1);
  Matrix b = random_matrix(precision_named('z'), n, nrhs, 2);
  std::vector<Int> ipiv = std::vector<Int>(n, n);
  Int info = 0;
};

struct HostCall {
  const char* name;
  bool is_drop_in;
  Matrix System::*output;
  void (*call)(System&);

  friend std::ostream& operator<<(std::ostream& out, const HostCall& call) { return out << call.name; }
};

const std::vector<HostCall> host_calls{
    {"getrf", false, &System::a, [](System& s) { getrf_zgetrf(n, n, &s.a(0, 0), n, s.ipiv.data(), &s.info); }},
    {"getrs", false, &System::b,
     [](System& s) { getrf_zgetrs('N', n, nrhs, &s.a(0, 0), n, s.ipiv.data(), &s.b(0, 0), n, &s.info); }},
    {"gesv", false, &System::b,
     [](System& s) { getrf_zgesv(n, nrhs, &s.a(0, 0), n, s.ipiv.data(), &s.b(0, 0), n, &s.info); }},
#ifdef GETRF_WITH_DROP_IN
    {"lapack_getrf", true, &System::a, [](System& s) { zgetrf_(&n, &n, &s.a(0, 0), &n, s.ipiv.data(), &s.info); }},
    {"lapack_getrs", true, &System::b,
     [](System& s) { zgetrs_("N", &n, &nrhs, &s.a(0, 0), &n, s.ipiv.data(), &s.b(0, 0), &n, &s.info); }},
    {"lapack_gesv", true, &System::b,
     [](System& s) { zgesv_(&n, &nrhs, &s.a(0, 0), &n, s.ipiv.data(), &s.b(0, 0), &n, &s.info); }},
#endif
};

class FaultyHeapOnHost : public ::testing::TestWithParam<HostCall> {
 protected:
  void expect_no_false_result() {
    const HostCall& routine = GetParam();
    must_succeed(
        getrf_set_max_device_memory(context.handle(), 16 * sizeof(Scalar) * n * nrhs / 3));  // three batches of B
    const System input;
    System expected = input;
    routine.call(expected);
    ASSERT_EQ(expected.info, 0);
    bool fired = true;
    for (int64_t k = 0; fired && !HasFailure(); ++k) {
      SCOPED_TRACE(::testing::Message() << "occurrence " << k);
      System s = input;
      must_succeed(getrf_release());
      failed_new.arm(k);
      routine.call(s);
      fired = failed_new.has_fired();
      failed_new.disarm();
      EXPECT_TRUE(fired || (k > 0 && s.info == 0));
      const std::vector<Scalar>& output = (s.*routine.output).elements;
      if (s.info == 0) {
        EXPECT_TRUE(are_close(output, (expected.*routine.output).elements));
      } else if (routine.is_drop_in) {
        EXPECT_TRUE(std::ranges::all_of(output, [](Scalar x) { return std::isnan(x.real()); }));
      } else if (s.info != GETRF_ERROR_INCOMPLETE && s.info != GETRF_ERROR_FILE) {
        EXPECT_EQ(s.info, GETRF_ERROR_HOST_MEMORY);
        EXPECT_TRUE(s.a == input.a && s.b == input.b);
      }
    }
  }

  Context context{host_machine};
};

TEST_P(FaultyHeapOnHost, GivesNoFalseResult) { expect_no_false_result(); }

TEST_P(FaultyHeapOnHost, GivesNoFalseResultWhileTracing) {
  must_succeed(getrf_set_trace(context.handle(), "/dev/null"));
  expect_no_false_result();
}

INSTANTIATE_TEST_SUITE_P(Of, FaultyHeapOnHost, ::testing::ValuesIn(host_calls), ::testing::PrintToStringParamName());

}  // namespace
}  // namespace getrf::testing::heap_faults
