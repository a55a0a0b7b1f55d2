#pragma once

#include "testing/support/fixture.hpp"

namespace getrf::testing {

/// The last is strided too, and in host memory.
enum class Form { strided, pointers, varying, host };
inline constexpr auto fixed_size_forms = {Form::strided, Form::pointers};
inline constexpr auto all_forms = {Form::strided, Form::pointers, Form::varying};

/// One operand of each member in device memory, with marks around the columns, and with no more alignment than the real
/// type's. The list of members is repeated `copies` times.
class StoredOperand {
 public:
  StoredOperand(Context& context, const Precision& precision, const std::vector<Matrix>& members, int64_t copies,
                Form form);

  /// The values as they are now. Fails the test if a mark has changed, or if two copies differ in a bit.
  [[nodiscard]] std::vector<Matrix> fetch() const;
  [[nodiscard]] Address first() const { return memory_.at(offset_); }

  Int most_rows = 0;
  Int most_columns = 0;
  Int ld = 0;  ///< unless the sizes vary
  int64_t stride = 0;
  Buffer rows, columns, lds, pointers;

 private:
  [[nodiscard]] Int ld_of(const Matrix& member) const { return varying_ ? member.m + 1 : ld; }
  [[nodiscard]] std::vector<std::byte> one_copy(const std::vector<Matrix>& members) const;

  const Precision& precision_;
  std::vector<Matrix> members_;
  bool varying_;
  size_t offset_;
  Buffer memory_;
};

/// The operands of a batch, and its calls. Each call must succeed, and returns the members' infos.
class StoredBatch {
 public:
  /// Without `b`, there are no right-hand sides.
  StoredBatch(Context& context, const Precision& precision, Form form, const std::vector<Matrix>& a,
              const std::vector<Matrix>& b = {}, int64_t copies = 1);

  std::vector<Int> getrf();
  std::vector<Int> getrf_nopiv();
  std::vector<Int> getrs(char trans);
  std::vector<Int> gesv();
  /// Into B.
  std::vector<Int> getri();

  /// With the infos of the latest call.
  [[nodiscard]] std::vector<Factors> factors() const;
  /// In every copy of the member.
  void set_pivot(int64_t member, Int i, Int value) const;

  StoredOperand a, b;
  Buffer ipiv, ipiv_pointers, info;
  const int64_t count;
  Route route = Route::device;  ///< that each call must take

 private:
  std::vector<Int> infos_after(Int result);

  const Precision& precision_;
  Form form_;
  int64_t distinct_;
  Int pivots_each_;
  std::vector<Int> infos_;
};

inline constexpr Machine one_by_one_cuda_machine{"CudaOneByOne", Machine::Kind::cuda};
inline constexpr auto batch_machines = {host_machine, shuffled_machine, cuda_machine, one_by_one_cuda_machine};

/// At any size, cuda_machine runs the kernels for batches, and the other GPUs take the members one by one.
class BatchFixture : public Fixture {
 protected:
  void SetUp() override;
  static bool is_one_by_one();

  static std::vector<Matrix> random_members(Int m, Int n, int count, uint64_t seed = 1);
  StoredBatch store_batch(Form form, const std::vector<Matrix>& a, const std::vector<Matrix>& b = {},
                          int64_t copies = 1) {
    return {*context, precision(), form, a, b, copies};
  }
};

}  // namespace getrf::testing
