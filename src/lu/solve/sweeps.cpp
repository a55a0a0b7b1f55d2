// With Q owners, the Q - 1 blocks of X on either side of the diagonal are all that travels. Without a transpose, each
// owner subtracts its products from an X of its own, and a block collects those partial sums during its last Q steps.
// Only a reproducible solve sends all the rows that are left, since the partial sums depend on Q.
#include "lu/solve/sweeps.hpp"

#include <algorithm>
#include <utility>

#include "backend/elementwise.hpp"
#include "lu/reproducible.hpp"

namespace getrf::lu {
namespace {

template <class T>
int64_t block_width(const DistributedMatrix<T>& lu, const Options& options) {
  const bool cut = options.reproducible && lu.layout.owners == 1;
  return cut ? std::min(lu.n, reproducible_nb<T>(options, lu.n, lu.n)) : lu.layout.run_length(0, lu.n);
}

template <class T>
std::span<std::byte> contiguous_bytes(View<T> a) {
  return std::as_writable_bytes(std::span(a.data, a.m * a.n));
}

}  // namespace

template <class T>
Sweeps<T>::Sweeps(DeviceGroup& group, Workspace& workspace, Op op, const DistributedMatrix<T>& lu, int64_t columns,
                  const Options& options, Shift shift)
    : group_(group),
      lu_(lu),
      nb_(block_width(lu, options)),
      one_sum_(options.reproducible || lu.layout.owners == 1),
      // On two streams, one group's copies and small kernels run beside the next one's product. That slows the deep
      // products of a transposed solve.
      streams_(lu.layout.owners > 1 && op == Op::none ? Multiplying::update_and_panel : Multiplying::update),
      products_(group, workspace, options, {lu.n, columns, nb_, op}, streams_),
      shift_(std::move(shift)) {
  const int64_t others = lu.layout.owners - 1;
  for (Arena& arena : std::span(workspace.device).first(group.size())) {
    x_.push_back(arena.take_matrix<T>(lu.n, columns));
    if (!one_sum_) received_.push_back(arena.take_matrix<T>(rows_of({0, others}).size(), columns));
  }
  if (others > 0 && (shift_ || !(options.peer_copies && group.has_peer_access()))) {
    Arena& arena = shift_.on_device ? workspace.device[0] : workspace.pinned;
    messages_ = arena.take_matrix<T>(one_sum_ ? lu.n : rows_of({0, 2 * others}).size(), columns);
  }
}

template <class T>
void Sweeps<T>::enqueue(Op op, int64_t columns) const {
  const int64_t count = std::clamp<int64_t>(columns / tuning::getrs_narrowest_group, 1, lu_.layout.owners);
  const int64_t width = round_up(ceil_div(columns, count), count > 1 ? tuning::getrs_group_grain : 1);
  std::array<ColumnGroup, GETRF_MAX_DEVICES> groups;
  size_t used = 0;
  for (int64_t j = 0; j < columns; j += width) groups[used++] = {{j, std::min(columns, j + width)}};
  enqueue(op, std::span(groups).first(used));
}

template <class T>
void Sweeps<T>::enqueue(Op op, std::span<const ColumnGroup> groups) const {
  const bool two_streams = streams_ == Multiplying::update_and_panel && groups.size() > 1;
  for (int i = 0; i < group_.size(); ++i) {
    for (const ColumnGroup& columns : groups) {
      if (has_partial_sums(op) && columns.home != lu_.first_owner + i)
        group_[i].update->set_zero(x_[i].columns(columns.columns).bytes());
    }
    if (two_streams) group_[i].order(*group_[i].update, *group_[i].panel);
  }
  sweep(op, true, groups);
  sweep(op, false, groups);
  for (DeviceStreams& streams : group_) {
    if (two_streams) streams.order(*streams.panel, *streams.update);
  }
  // Once X is back home, no device reads another's memory any more.
  for (int i = 1; i < group_.size(); ++i) group_[0].order(*group_[0].update, *group_[i].update);
}

template <class T>
void Sweeps<T>::sweep(Op op, bool forward, std::span<const ColumnGroup> groups) const {
  const int64_t blocks = ceil_div(lu_.n, nb_);
  const int64_t first = shift_ ? 1 - lu_.layout.owners : 0;
  for (int64_t time = 0; time < blocks - first + std::ssize(groups) - 1; ++time) {
    const int parity = static_cast<int>(time % 2);
    View<T> out;
    View<T> in;
    for (size_t g = 0; g < groups.size(); ++g) {
      const auto visit_at = [&](int64_t when) {
        const int64_t steps = when - static_cast<int64_t>(g);
        return Visit{op, forward, groups[g], forward ? first + steps : blocks - 1 - steps};
      };
      const Visit visit = visit_at(time);
      if (!takes_place(visit)) continue;
      const bool sends = lu_.layout.owners > 1 && takes_place(visit_at(time + 1));
      if (shift_ && sends && device(visit.k) >= 0) out = message_memory(visit);
      if (shift_ && sends && device(visit_at(time + 1).k) >= 0) in = message_memory(visit);
      if (device(visit.k) < 0) continue;
      Stream& stream = stream_for(device(visit.k), g);
      if (lu_.layout.owners > 1 && takes_place(visit_at(time - 1)))
        receive(visit_at(time - 1), visit, stream, 1 - parity);
      work_and_send(visit, sends, stream, parity);
    }
    if (!shift_ || lu_.layout.owners == 1) continue;
    Event& sent = *group_[0].panel_ready[parity];
    if (out.data != nullptr) shift_.on_device ? group_[0].transfer->wait(sent) : sent.synchronize();
    shift_.call(forward, contiguous_bytes(out), contiguous_bytes(in));
  }
}

template <class T>
void Sweeps<T>::receive(const Visit& from, const Visit& to, Stream& stream, int parity) const {
  const Message message = message_after(from);
  const Range columns = to.group.columns;
  if (!shift_) stream.wait(*group_[device(from.k)].panel_ready[parity]);
  const auto source = [&](Range rows) {
    if (messages_.empty()) return x_[device(from.k)].block(rows, columns);
    return message_memory(from).rows({rows.begin - message.rows.begin, rows.end - message.rows.begin});
  };
  const View<T> x = x_[device(to.k)].columns(columns);
  group_.stage("receive rows", stream, [&] {
    const Range taken{message.sums.empty() ? message.rows.begin : message.sums.end, message.rows.end};
    if (!taken.empty()) stream.copy(source(taken), x.rows(taken));
    if (message.sums.empty()) return;
    const View<T> sums = received_[device(to.k)].block({0, message.sums.size()}, columns);
    stream.copy(source(message.sums), sums);
    stream.kernels<T>().elementwise().scale({.add = true}, sums, x.rows(message.sums));
  });
}

template <class T>
void Sweeps<T>::work_and_send(const Visit& visit, bool sends, Stream& stream, int parity) const {
  const int here = device(visit.k);
  const View<T> x = x_[here].columns(visit.group.columns);
  const Message message = message_after(visit);
  const auto send = [&] {
    if (!sends) return;
    if (!messages_.empty() && !message.rows.empty()) stream.copy(x.rows(message.rows), message_memory(visit));
    stream.record(*group_[here].panel_ready[parity]);
  };
  if (visit.k < 0) return send();

  const Triangle triangle = triangle_of_sweep(visit.op, visit.forward);
  const Range own = rows_of({visit.k, visit.k + 1});
  const Range rest = off_diagonal_rows(triangle, own, lu_.n);
  const View<T> a = lu_.parts[here].columns(lu_.layout.local(lu_.first_owner + here, own));
  // The next owner waits only for the rows that it gets.
  const Range urgent = has_partial_sums(visit.op) ? message.sums : rest;
  const Range later = triangle == Triangle::upper ? Range{rest.begin, urgent.begin} : Range{urgent.end, rest.end};
  group_.stage("substitution", stream, [&] { substitute(stream, products_, triangle, visit.op, a, own, urgent, x); });
  send();
  // The backward sweep adds to the rows whose sums the forward one has passed on.
  if (has_partial_sums(visit.op) && visit.forward)
    stream.set_zero(x.rows(rows_of({visit.k + 1 - lu_.layout.owners, visit.k})).bytes());
  if (later.empty()) return;
  group_.stage("product", stream, [&] { products_.gemm(stream, Op::none, a.rows(later), x.rows(own), x.rows(later)); });
}

template <class T>
auto Sweeps<T>::message_after(const Visit& visit) const -> Message {
  const auto [op, forward, group, k] = visit;
  const int64_t owners = lu_.layout.owners;
  const auto first_at_home = [&, home = group.home](int64_t from) { return from + owner(home - from); };
  if (has_partial_sums(op)) {
    // Solved rows go along as far as their home.
    const Range sums = forward ? Range{k + 1, k + owners} : Range{k + 1 - owners, k};
    return {rows_of({sums.begin, forward ? sums.end : first_at_home(k)}), rows_of(sums)};
  }
  // Every owner gets the solved rows. With a transpose, the others have come from their home and are needed only once.
  if (forward) return {rows_of({k + 2 - owners, op == Op::none ? ceil_div(lu_.n, nb_) : first_at_home(k + 1)}), {}};
  return {rows_of(op == Op::none ? Range{0, first_at_home(k)} : Range{k, k + owners - 1}), {}};
}

template <class T>
View<T> Sweeps<T>::message_memory(const Visit& visit) const {
  const int64_t rows = message_after(visit).rows.size();
  return {messages_.columns(visit.group.columns).data, rows, visit.group.columns.size(), rows};
}

template <class T>
bool Sweeps<T>::takes_place(const Visit& visit) const {
  const int64_t first = visit.group.home == 0 ? 0 : visit.group.home - lu_.layout.owners;
  return visit.k >= first && visit.k < ceil_div(lu_.n, nb_);
}

template <class T>
int Sweeps<T>::owner(int64_t k) const {
  const int owners = lu_.layout.owners;
  return static_cast<int>((k % owners + owners) % owners);
}

template <class T>
int Sweeps<T>::device(int64_t k) const {
  const int index = owner(k) - lu_.first_owner;
  return index >= 0 && index < group_.size() ? index : -1;
}

template <class T>
Range Sweeps<T>::rows_of(Range blocks) const {
  return {std::clamp<int64_t>(blocks.begin * nb_, 0, lu_.n), std::clamp<int64_t>(blocks.end * nb_, 0, lu_.n)};
}

template <class T>
Stream& Sweeps<T>::stream_for(int device, size_t group_index) const {
  return streams_ == Multiplying::update_and_panel && group_index % 2 == 1 ? *group_[device].panel
                                                                           : *group_[device].update;
}

#define INSTANTIATE(T) template class Sweeps<T>;
GETRF_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace getrf::lu
