#include "testing/cards/calls.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

namespace getrf::cards {
namespace {

using Run = std::function<Int()>;

#define CALL(routine, ...) CALL_IN(*p.precision, routine, __VA_ARGS__)

Int ngpu_of(const Problem& p) { return static_cast<Int>(p.cards.size()); }
size_t bytes_of(const Problem& p, int64_t columns) { return p.precision->size * p.n * columns; }
Address on_device(const Problem& p, int64_t columns) { return p.allocate(p.cards.front(), bytes_of(p, columns)); }
Address integers(const Problem& p, int64_t count) { return p.allocate(p.cards.front(), sizeof(Int) * count); }
std::vector<std::byte> on_host(const Problem& p, int64_t columns) {
  return std::vector<std::byte>(bytes_of(p, columns));
}

std::vector<Int> no_exchanges(const Problem& p) {
  std::vector<Int> ipiv(p.n);
  std::iota(ipiv.begin(), ipiv.end(), 1);
  return ipiv;
}

std::vector<void*> on_all_cards(const Problem& p) {
  std::vector<void*> parts;
  for (Int i = 0; i < ngpu_of(p); ++i)
    parts.push_back(p.allocate(p.cards[i], bytes_of(p, getrf_local_columns(ngpu_of(p), p.n, p.nb, i))));
  return parts;
}

Run getrf_mgpu(const Problem& p) {
  return [p, a = on_all_cards(p), ipiv = no_exchanges(p), info = Int{}]() mutable {
    return CALL(getrf_mgpu, ngpu_of(p), p.n, p.n, p.nb, Address{a.data()}, p.n, ipiv.data(), &info);
  };
}

template <char trans>
Run getrs_mgpu(const Problem& p) {
  return [p, a = on_all_cards(p), b = on_device(p, p.nrhs), ipiv = no_exchanges(p), info = Int{}]() mutable {
    return CALL(getrs_mgpu, ngpu_of(p), trans, p.n, p.nrhs, p.nb, Address{a.data()}, p.n, ipiv.data(), b, p.n, &info);
  };
}

template <Int options>
Run factors_object(const Problem& p) {
  return [p, a = on_device(p, p.n), b = on_device(p, p.nrhs)] {
    getrf_factors_t factors = nullptr;
    Int result = CALL(factors_create, ngpu_of(p), GETRF_COLUMN_MAJOR, p.n, a, p.n, options, &factors);
    if (result == 0) result = CALL(factors_solve, factors, GETRF_COLUMN_MAJOR, 'N', p.nrhs, b, p.n, nullptr, nullptr);
    return getrf_factors_destroy(factors) + result;
  };
}

Run getrf_m(const Problem& p) {
  return [p, a = on_host(p, p.n), ipiv = no_exchanges(p), info = Int{}]() mutable {
    return CALL(getrf_m, ngpu_of(p), p.n, p.n, Address{a.data()}, p.n, ipiv.data(), &info);
  };
}

Run getrf_m_pinned(const Problem& p) {
  return [p, a = pinned_memory(bytes_of(p, p.n)), ipiv = no_exchanges(p), info = Int{}]() mutable {
    return CALL(getrf_m, ngpu_of(p), p.n, p.n, a, p.n, ipiv.data(), &info);
  };
}

Run gesv(const Problem& p) {
  return [p, a = on_host(p, p.n), b = on_host(p, p.nrhs), ipiv = no_exchanges(p), info = Int{}]() mutable {
    return CALL(gesv, p.n, p.nrhs, Address{a.data()}, p.n, ipiv.data(), Address{b.data()}, p.n, &info);
  };
}

Run gesv_gpu(const Problem& p) {
  return [p, a = on_device(p, p.n), b = on_device(p, p.nrhs), ipiv = integers(p, p.n), info = Int{}]() mutable {
    return CALL(gesv_gpu, p.n, p.nrhs, a, p.n, ipiv, b, p.n, &info);
  };
}

Run getri_gpu(const Problem& p) {
  return [p, a = on_device(p, p.n), ipiv = no_exchanges(p), info = Int{}]() mutable {
    return CALL(getri_gpu, p.n, a, p.n, ipiv.data(), &info);
  };
}

Run gecon_gpu(const Problem& p) {
  return [p, a = on_device(p, p.n), info = Int{}]() mutable {
    double rcond = 0;  // or the float at its start
    return CALL(gecon_gpu, '1', p.n, a, p.n, 1, Address{&rcond}, &info);
  };
}

Run getrf_async(const Problem& p) {
  const Address a = on_device(p, p.n);
  size_t bytes = 0;
  EXPECT_EQ(CALL(getrf_workspace, p.handle, p.n, p.n, a, &bytes), 0) << getrf_last_error();
  return [=, ipiv = integers(p, p.n), info = integers(p, 1), work = p.allocate(p.cards.front(), bytes)] {
    return CALL(getrf_async, p.handle, p.n, p.n, a, p.n, ipiv, work, bytes, info);
  };
}

Run getrs_async(const Problem& p) {
  const Address a = on_device(p, p.n);
  const Address b = on_device(p, p.nrhs);
  size_t bytes = 0;
  EXPECT_EQ(CALL(getrs_workspace, p.handle, 'C', p.n, p.nrhs, a, b, &bytes), 0) << getrf_last_error();
  return [=, ipiv = integers(p, p.n), info = integers(p, 1), work = p.allocate(p.cards.front(), bytes)] {
    return CALL(getrs_async, p.handle, 'C', p.n, p.nrhs, a, p.n, ipiv, b, p.n, work, bytes, info);
  };
}

Run gesv_strided(const Problem& p) {
  return [p, a = on_device(p, p.n * p.count), b = on_device(p, p.nrhs * p.count), ipiv = integers(p, p.n * p.count),
          info = integers(p, p.count)] {
    const int64_t n = p.n;
    return CALL(gesv_strided, p.handle, p.n, p.nrhs, a, p.n, n * n, ipiv, b, p.n, n * p.nrhs, info, p.count);
  };
}

/// A band of n / 8 diagonals on each side, whose array has this many rows.
Int band_rows(const Problem& p) { return 3 * (p.n / 8) + 1; }

Run gbsv(const Problem& p) {
  return [p, ab = on_host(p, band_rows(p)), b = on_host(p, p.nrhs), ipiv = no_exchanges(p), info = Int{}]() mutable {
    return CALL(gbsv, p.n, p.n / 8, p.n / 8, p.nrhs, Address{ab.data()}, band_rows(p), ipiv.data(), Address{b.data()},
                p.n, &info);
  };
}

Run gbtrs_gpu(const Problem& p) {
  return
      [p, ab = on_device(p, band_rows(p)), b = on_device(p, p.nrhs), ipiv = no_exchanges(p), info = Int{}]() mutable {
        return CALL(gbtrs_gpu, 'C', p.n, p.n / 8, p.n / 8, p.nrhs, ab, band_rows(p), ipiv.data(), b, p.n, &info);
      };
}

Run gbsv_strided(const Problem& p) {
  return [p, ab = on_device(p, band_rows(p) * p.count), b = on_device(p, p.nrhs * p.count),
          ipiv = integers(p, p.n * p.count), info = integers(p, p.count)] {
    const int64_t n = p.n;
    return CALL(gbsv_strided, p.handle, p.n, p.n / 8, p.n / 8, p.nrhs, ab, band_rows(p), n * band_rows(p), ipiv, b, p.n,
                n * p.nrhs, info, p.count);
  };
}

/// The host never reads the arrays of pointers, so they stay null.
Run getri_batched(const Problem& p) {
  const auto pointers = [&] { return p.allocate(p.cards.front(), sizeof(void*) * p.count); };
  return [p, a = pointers(), x = pointers(), ipiv = pointers(), info = integers(p, p.count)] {
    return CALL(getri_batched, p.handle, p.n, a, p.n, ipiv, x, p.n, info, p.count);
  };
}

#undef CALL

}  // namespace

const std::vector<LibraryCall>& library_calls() {
  using enum LibraryCall::Kind;
  static const std::vector<LibraryCall> calls{{"getrf_mgpu", several_cards, getrf_mgpu},
                                              {"getrs_mgpu", several_cards, getrs_mgpu<'N'>},
                                              {"getrs_mgpu_transposed", several_cards, getrs_mgpu<'T'>},
                                              {"factors_object", several_cards, factors_object<0>},
                                              {"refined_factors", several_cards, factors_object<GETRF_REFINE>},
                                              {"lower_precision", several_cards, factors_object<GETRF_LOWER_PRECISION>},
                                              {"getrf_m", host_matrix, getrf_m, true},
                                              {"getrf_m_pinned", host_matrix, getrf_m_pinned, true},
                                              {"gesv", host_matrix, gesv},
                                              {"gbsv", host_matrix, gbsv},
                                              {"gbtrs_gpu", one_card, gbtrs_gpu},
                                              {"gesv_gpu", one_card, gesv_gpu},
                                              {"getri_gpu", one_card, getri_gpu},
                                              {"gecon_gpu", one_card, gecon_gpu},
                                              {"getrf_async", enqueued, getrf_async},
                                              {"getrs_async", enqueued, getrs_async},
                                              {"gesv_strided", enqueued, gesv_strided},
                                              {"gbsv_strided", enqueued, gbsv_strided},
                                              {"getri_batched", enqueued, getri_batched}};
  return calls;
}

const LibraryCall& call_named(std::string_view name) {
  return library_calls().at(std::ranges::find(library_calls(), name, &LibraryCall::name) - library_calls().begin());
}

}  // namespace getrf::cards
