#include "api/batch_arguments.hpp"

#include <algorithm>
#include <string>

namespace getrf::api {
namespace {

/// Whether two of `count` matrices share an element. They may lie between each other's columns.
bool members_overlap(const MatrixArgument& matrix, int64_t stride, int64_t count) {
  if (stride >= matrix.m && (count - 1) * stride + matrix.m <= matrix.ld) return false;
  const int64_t extent = (matrix.n - 1) * matrix.ld + matrix.m;
  for (int64_t apart = 1; apart < count && apart * stride < extent; ++apart) {
    const int64_t rows = apart * stride % matrix.ld;
    if (rows < matrix.m || matrix.ld - rows < matrix.m) return true;
  }
  return false;
}

/// Takes the arguments from left to right, and describes the batch.
class BatchChecker {
 public:
  BatchChecker(Call& call, const BatchArguments& arguments, int64_t count, Element element)
      : call_(call), in_(arguments), count_(std::max<int64_t>(count, 0)), element_(element) {}

  void sizes(Batch& batch) const {
    const bool rectangular = in_.routine == Batch::Routine::getrf;
    const bool has_nrhs = in_.routine == Batch::Routine::getrs || in_.routine == Batch::Routine::gesv;
    if (rectangular) batch.m.value = size(in_.a.varying ? "max_m" : "m", in_.m.value);
    batch.n.value = size(in_.a.varying ? "max_n" : "n", in_.n.value);
    if (has_nrhs) batch.nrhs.value = size(in_.a.varying ? "max_nrhs" : "nrhs", in_.nrhs.value);
    if (in_.a.varying && rectangular) each("d_m", in_.m.each, batch.m);
    if (in_.a.varying) each("d_n", in_.n.each, batch.n);
    if (in_.a.varying && has_nrhs) each("d_nrhs", in_.nrhs.each, batch.nrhs);
    if (!rectangular) batch.m = batch.n;
    if (in_.routine == Batch::Routine::getri) batch.nrhs = batch.n;
  }

  [[nodiscard]] Batch::Operand matrices(const BatchMatrices& given, int64_t m, int64_t n, bool is_output) const {
    Batch::Operand operand{const_cast<void*>(given.data), given.stride, given.pointers, call_.position() + 1, {}};
    operand.ld.value = given.ld;
    const MatrixArgument matrix{given.name, m, count_ > 0 ? n : 0, given.ld, element_, is_output};
    if (!given.pointers) {
      if (in_.memory == Memory::host) {
        MatrixArgument on_host = matrix;
        on_host.name.remove_prefix(1);
        call_.host_matrix(on_host, given.data);
      } else {
        call_.device_matrix(matrix, given.data);
      }
      check_stride(call_, matrix, given.stride, count_);
      return operand;
    }
    call_.device_array(given.name, static_cast<void* const*>(given.data), matrix.empty() ? 0 : count_);
    if (given.varying) {
      each(std::string("the array of leading dimensions of ") + given.name, given.each_ld, operand.ld);
    } else {
      call_.leading_dimension(matrix);
    }
    return operand;
  }

  [[nodiscard]] Batch::Operand pivots(int64_t each_has, bool shared, int bytes) const {
    const bool pointers = in_.a.pointers && !in_.pivots_in_a_row;
    if (pointers) {
      call_.device_array("d_ipiv_array", static_cast<void* const*>(in_.ipiv), each_has > 0 ? count_ : 0);
    } else if (in_.memory == Memory::host) {
      call_.host_array("ipiv", static_cast<const Int*>(in_.ipiv), each_has > 0 ? count_ : 0);
    } else {
      call_.device_array("d_ipiv", in_.ipiv, each_has > 0 ? count_ : 0, bytes);
    }
    return {const_cast<void*>(in_.ipiv), shared ? 0 : each_has, pointers, call_.position(), {}};
  }

 private:
  [[nodiscard]] int64_t size(const char* name, int64_t value) const {
    call_.size(name, value);
    require(value <= Batch::largest_size, call_.position(), name, "is above 2^30");
    return value;
  }

  void each(std::string_view name, const Int* values, Batch::Size& size) const {
    call_.device_array(name, values, count_);
    size.each = {const_cast<Int*>(values), sizeof(Int)};
    size.argument = call_.position();
  }

  Call& call_;
  const BatchArguments& in_;
  int64_t count_;
  Element element_;
};

}  // namespace

Batch check_batch(Call& call, const BatchArguments& in, void* d_info, int64_t count, int precision, Element element) {
  using enum Batch::Routine;
  const BatchChecker checker(call, in, count, element);
  Batch batch;
  batch.routine = in.routine;
  batch.precision = precision;
  batch.pivoting = in.pivoting;
  batch.inverts_singular = in.inverts_singular;
  batch.has_wide_pivots = in.has_wide_pivots;
  batch.info = {d_info, in.integer_bytes};
  batch.reproducible = call.settings().reproducible;
  const bool on_host = in.memory == Memory::host;
  if (!on_host) call.check(true, "handle", "");
  const Op op = in.routine == getrs ? call.trans(in.trans) : Op::none;
  batch.transposed = op != Op::none;
  batch.conjugated = op == Op::conjugate_transpose && element.size != element.alignment;
  checker.sizes(batch);
  batch.a = checker.matrices(in.a, batch.m.value, batch.n.value, in.routine == getrf || in.routine == gesv);
  const bool shares_factors = !in.a.pointers && in.a.stride == 0;
  if (in.pivoting)
    batch.ipiv = checker.pivots(std::min(batch.m.value, batch.n.value), shares_factors, batch.pivot_bytes());
  if (in.routine != getrf) {
    batch.b = checker.matrices(in.b, batch.n.value, batch.nrhs.value, true);
    const bool has_b = count > 0 && batch.n.value > 0 && batch.nrhs.value > 0;
    require(!has_b || in.b.data != in.a.data, batch.b.argument, in.b.name + (on_host ? 1 : 0),
            "is the matrix of the factors");
  }
  if (on_host) {
    call.host_array("info", static_cast<Int*>(d_info), count);
  } else {
    call.device_array("d_info", d_info, in.has_info ? count : 0, in.integer_bytes, /*may_be_pinned=*/true);
  }
  check_count(call, count);
  batch.count = count;
  return batch;
}

void check_stride(Call& call, const MatrixArgument& matrix, int64_t stride, int64_t count) {
  const std::string name = "stride" + std::string(matrix.name.substr(1));
  call.size(name, stride);
  if (matrix.empty() || count == 1) return;
  require(stride <= most_bytes / matrix.element.size / count, call.position(), name,
          "makes the batch larger than any memory");
  require(!matrix.is_output || !members_overlap(matrix, stride, count), call.position(), name, "makes members overlap");
}

void check_count(Call& call, int64_t count) {
  call.size("count", count);
  // With this, the number of a piece of work, of which a member has fewer than 2^27, fits in an int64_t.
  require(count <= int64_t{1} << 36, call.position(), "count", "is larger than any memory");
}

Int enqueue_batch(const char* name, const getrf_handle* handle, const BatchArguments& arguments, void* d_info,
                  int64_t count, int precision, Element element) {
  return logged_batch(name, handle, arguments, count, [&](Call& call) {
    const Batch batch = check_batch(call, arguments, d_info, count, precision, element);
    // Empty members without infos have no array that could place the call.
    if (count > 0 && call.placement.backend != nullptr) call.enqueue(batch, arguments.is_one_matrix);
  });
}

}  // namespace getrf::api
