#include "testing/unit/batched/stored_batch.hpp"

#include <algorithm>
#include <cstring>

namespace getrf::testing {
namespace {

/// Bytes of this value make a huge number in every precision, so reading a mark spoils the result.
constexpr std::byte mark{0x7e};

Buffer device_pointers(Context& context, const Buffer& memory, size_t offset, size_t step, int64_t count) {
  std::vector<const void*> pointers(count);
  for (int64_t i = 0; i < count; ++i) pointers[i] = memory.at(offset + i * step).memory;
  Buffer buffer = context.device_buffer(count * sizeof(void*));
  buffer.write(pointers.data());
  return buffer;
}

bool has_pointers(Form form) { return form == Form::pointers || form == Form::varying; }

Buffer filled_integers(Context& context, Form form, int64_t count, Int value) {
  const size_t bytes = count * sizeof(Int);
  Buffer buffer = form == Form::host ? host_buffer(bytes) : context.device_buffer(bytes);
  buffer.write(std::vector<Int>(count, value).data());
  return buffer;
}

/// Whether the bytes repeat themselves after `period`.
bool is_periodic(const void* bytes, size_t size, size_t period) {
  return std::memcmp(bytes, static_cast<const std::byte*>(bytes) + period, size - period) == 0;
}

}  // namespace

StoredOperand::StoredOperand(Context& context, const Precision& precision, const std::vector<Matrix>& members,
                             int64_t copies, Form form)
    : precision_(precision),
      members_(members),
      varying_(form == Form::varying),
      offset_(precision.size / (precision.complex ? 2 : 1)) {
  for (const Matrix& member : members) {
    most_rows = std::max(most_rows, member.m);
    most_columns = std::max(most_columns, member.n);
  }
  ld = most_rows + 1;
  stride = int64_t{ld} * most_columns + 3;

  const std::vector<std::byte> period = one_copy(members);
  std::vector<std::byte> bytes(offset_, mark);
  bytes.reserve(offset_ + copies * period.size());
  for (int64_t copy = 0; copy < copies; ++copy) bytes.insert(bytes.end(), period.begin(), period.end());
  memory_ = form == Form::host ? host_buffer(bytes.size()) : context.device_buffer(bytes.size());
  memory_.write(bytes.data());

  const int64_t count = copies * std::ssize(members);
  if (has_pointers(form)) pointers = device_pointers(context, memory_, offset_, stride * precision.size, count);
  if (!varying_) return;
  const auto for_each_member = [&](auto value) {
    std::vector<Int> values(count);
    for (int64_t i = 0; i < count; ++i) values[i] = value(members[i % members.size()]);
    return context.device_integers(values);
  };
  rows = for_each_member([](const Matrix& member) { return member.m; });
  columns = for_each_member([](const Matrix& member) { return member.n; });
  lds = for_each_member([&](const Matrix& member) { return ld_of(member); });
}

std::vector<std::byte> StoredOperand::one_copy(const std::vector<Matrix>& members) const {
  std::vector<std::byte> bytes(members.size() * stride * precision_.size);
  std::memset(bytes.data(), static_cast<int>(mark), bytes.size());
  for (int64_t i = 0; i < std::ssize(members); ++i) {
    for (int64_t j = 0; j < members[i].n; ++j) {
      precision_.store(members[i].column(j), &bytes[(i * stride + j * ld_of(members[i])) * precision_.size]);
    }
  }
  return bytes;
}

std::vector<Matrix> StoredOperand::fetch() const {
  const Buffer host = host_buffer(memory_.size);
  memory_.read(host.memory.get());
  std::byte* const first = host.memory.get() + offset_;
  const size_t period = members_.size() * stride * precision_.size;
  EXPECT_TRUE(is_periodic(first, host.size - offset_, period)) << "the copies of a member differ";
  std::vector<Matrix> members = members_;
  for (int64_t i = 0; i < std::ssize(members); ++i) {
    for (int64_t j = 0; j < members[i].n; ++j) {
      std::byte* const column = first + (i * stride + j * ld_of(members[i])) * precision_.size;
      precision_.load(column, members[i].column(j));
      std::memset(column, static_cast<int>(mark), members[i].m * precision_.size);
    }
  }
  EXPECT_TRUE(*host.memory == mark && is_periodic(host.memory.get(), offset_ + period, 1)) << "a mark has changed";
  return members;
}

StoredBatch::StoredBatch(Context& context, const Precision& precision, Form form, const std::vector<Matrix>& a_members,
                         const std::vector<Matrix>& b_members, int64_t copies)
    : a(context, precision, a_members, copies, form),
      b(context, precision, b_members.empty() ? std::vector<Matrix>(a_members.size()) : b_members, copies, form),
      count(copies * std::ssize(a_members)),
      precision_(precision),
      form_(form),
      distinct_(std::ssize(a_members)),
      pivots_each_(std::min(a.most_rows, a.most_columns)) {
  // One more of each, which must stay as it is.
  ipiv = filled_integers(context, form, count * pivots_each_ + 1, -1);
  info = filled_integers(context, form, count + 1, 99);
  if (has_pointers(form)) ipiv_pointers = device_pointers(context, ipiv, 0, pivots_each_ * sizeof(Int), count);
}

std::vector<Int> StoredBatch::infos_after(Int result) {
  must_succeed(result);
  EXPECT_EQ(last_path().route, route);
  infos_ = info.integers();
  EXPECT_EQ(infos_.back(), 99);
  EXPECT_TRUE(is_periodic(infos_.data(), count * sizeof(Int), distinct_ * sizeof(Int))) << "the copies' infos differ";
  infos_.resize(distinct_);
  info.write(std::vector<Int>(count + 1, 99).data());
  return infos_;
}

#define RUN(routine, ...) infos_after(CALL_IN(precision_, routine, nullptr, __VA_ARGS__, info.at(), count))
#define ON_HOST(routine, ...) infos_after(CALL_IN(precision_, routine##_strided_host, __VA_ARGS__, info.at(), count))
#define STRIDED(x) x.first(), x.ld, x.stride
#define POINTERS(x) x.pointers.at(), x.ld
#define VARYING(x) x.pointers.at(), x.lds.at()

std::vector<Int> StoredBatch::getrf() {
  if (form_ == Form::host) return ON_HOST(getrf, a.most_rows, a.most_columns, STRIDED(a), ipiv.at());
  if (form_ == Form::strided) return RUN(getrf_strided, a.most_rows, a.most_columns, STRIDED(a), ipiv.at());
  if (form_ == Form::pointers) return RUN(getrf_batched, a.most_rows, a.most_columns, POINTERS(a), ipiv_pointers.at());
  return RUN(getrf_vbatched, a.most_rows, a.most_columns, a.rows.at(), a.columns.at(), VARYING(a), ipiv_pointers.at());
}

std::vector<Int> StoredBatch::getrf_nopiv() {
  if (form_ == Form::strided) return RUN(getrf_nopiv_strided, a.most_rows, a.most_columns, STRIDED(a));
  return RUN(getrf_nopiv_batched, a.most_rows, a.most_columns, POINTERS(a));
}

std::vector<Int> StoredBatch::getrs(char trans) {
  const Int n = a.most_rows;
  const Int nrhs = b.most_columns;
  if (form_ == Form::host) return ON_HOST(getrs, trans, n, nrhs, STRIDED(a), ipiv.at(), STRIDED(b));
  if (form_ == Form::strided) return RUN(getrs_strided, trans, n, nrhs, STRIDED(a), ipiv.at(), STRIDED(b));
  if (form_ == Form::pointers) return RUN(getrs_batched, trans, n, nrhs, POINTERS(a), ipiv_pointers.at(), POINTERS(b));
  return RUN(getrs_vbatched, trans, n, nrhs, a.rows.at(), b.columns.at(), VARYING(a), ipiv_pointers.at(), VARYING(b));
}

std::vector<Int> StoredBatch::gesv() {
  const Int n = a.most_rows;
  const Int nrhs = b.most_columns;
  if (form_ == Form::host) return ON_HOST(gesv, n, nrhs, STRIDED(a), ipiv.at(), STRIDED(b));
  if (form_ == Form::strided) return RUN(gesv_strided, n, nrhs, STRIDED(a), ipiv.at(), STRIDED(b));
  if (form_ == Form::pointers) return RUN(gesv_batched, n, nrhs, POINTERS(a), ipiv_pointers.at(), POINTERS(b));
  return RUN(gesv_vbatched, n, nrhs, a.rows.at(), b.columns.at(), VARYING(a), ipiv_pointers.at(), VARYING(b));
}

std::vector<Int> StoredBatch::getri() {
  if (form_ == Form::host) return ON_HOST(getri, a.most_rows, STRIDED(a), ipiv.at(), STRIDED(b));
  if (form_ == Form::strided) return RUN(getri_strided, a.most_rows, STRIDED(a), ipiv.at(), STRIDED(b));
  return RUN(getri_batched, a.most_rows, POINTERS(a), ipiv_pointers.at(), POINTERS(b));
}

std::vector<Factors> StoredBatch::factors() const {
  const std::vector<Int> pivots = ipiv.integers();
  EXPECT_EQ(pivots.back(), -1);
  const size_t bytes_each = pivots_each_ * sizeof(Int);
  EXPECT_TRUE(is_periodic(pivots.data(), count * bytes_each, distinct_ * bytes_each)) << "the copies' pivots differ";
  std::vector<Factors> all;
  for (const Matrix& lu : a.fetch()) {
    const auto first = pivots.begin() + std::ssize(all) * pivots_each_;
    all.push_back({lu, {first, first + std::min(lu.m, lu.n)}, infos_[all.size()]});
  }
  return all;
}

void StoredBatch::set_pivot(int64_t member, Int i, Int value) const {
  std::vector<Int> pivots = ipiv.integers();
  for (; member < count; member += distinct_) pivots[member * pivots_each_ + i] = value;
  ipiv.write(pivots.data());
}

void BatchFixture::SetUp() {
  Fixture::SetUp();
  if (context != nullptr)
    settings().switches.batch_path = is_one_by_one() ? lu::BatchPath::one_by_one : lu::BatchPath::kernels;
}

bool BatchFixture::is_one_by_one() {
  return is_on(Machine::Kind::shuffled) || GetParam().machine.name == std::string_view(one_by_one_cuda_machine.name);
}

std::vector<Matrix> BatchFixture::random_members(Int m, Int n, int count, uint64_t seed) {
  std::vector<Matrix> members;
  members.reserve(count);
  for (int i = 0; i < count; ++i) members.push_back(random(m, n, 100 * seed + i));
  return members;
}

}  // namespace getrf::testing
