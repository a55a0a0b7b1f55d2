#include "backend/host/peer_check.hpp"

#include <algorithm>
#include <exception>
#include <random>
#include <vector>

namespace getrf {
namespace {

constexpr int64_t rows = 4096;
constexpr int64_t columns = 32;

/// The matrix of the check on one device.
struct Side {
  explicit Side(Device& device)
      : device(device),
        stream(device.make_stream(Priority::normal)),
        words{static_cast<uint64_t*>(device.allocate(rows * columns * sizeof(uint64_t))), rows, columns, rows} {}
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;
  ~Side() {
    try {
      if (std::uncaught_exceptions() > 0) stream->synchronize();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure is on its way to the caller
    }
    try {
      device.deallocate(words.data);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  Device& device;
  std::unique_ptr<Stream> stream;
  View<uint64_t> words;
};

}  // namespace

bool peer_copies_arrive(Device& from, Device& to) {
  std::vector<uint64_t> pattern(rows * columns);
  std::vector<uint64_t> arrived(pattern.size());
  std::ranges::generate(pattern, std::mt19937_64());  // NOLINT(cert-msc*): any words that differ will do
  const auto matrix = [](std::vector<uint64_t>& words) { return View<uint64_t>{words.data(), rows, columns, rows}; };
  const Side source(from);
  const Side target(to);
  source.stream->copy(matrix(pattern), source.words);
  target.stream->set_zero(target.words.bytes());
  source.stream->synchronize();
  target.stream->synchronize();
  // A contiguous copy and two with gaps, as for pivots and panels.
  for (const auto& [height, width] : {std::pair<Range, Range>{{0, rows}, {0, columns / 2}},
                                      {{0, rows / 3}, {columns / 2, columns}},
                                      {{rows / 3, rows}, {columns / 2, columns}}}) {
    target.stream->copy(source.words.block(height, width), target.words.block(height, width));
  }
  target.stream->copy(target.words, matrix(arrived));
  target.stream->synchronize();
  return arrived == pattern;
}

}  // namespace getrf
