#include "ranks/communicator.hpp"

#include <array>
#include <string>
#include <string_view>

#include "runtime/errors.hpp"

namespace getrf::ranks {

int64_t Communicator::minimum(int64_t value) const {
  transport.minima({&value, 1});
  return value;
}

void Communicator::run_together(const std::function<void()>& work) const {
  try {
    work();
  } catch (const TransportError&) {
    throw;
  } catch (const std::exception& failure) {
    if (agreed_) std::rethrow_exception(agreed_);
    agree(&failure);
  }
  checkpoint();
}

void Communicator::agree(const std::exception* failure) const {
  const auto first = static_cast<int>(minimum(failure != nullptr ? rank() : size()));
  if (first == size()) return;
  struct {
    int status = 0;
    std::array<char, 400> text{};
  } news;
  if (failure != nullptr) {
    news.status = static_cast<int>(runtime::report(*failure));
    std::string_view(failure->what()).copy(news.text.data(), news.text.size() - 1);
  }
  transport.broadcast(std::as_writable_bytes(std::span(&news, 1)), first);
  std::string text = "rank ";
  text.append(std::to_string(first)).append(": ").append(news.text.data());
  agreed_ = std::make_exception_ptr(SharedFailure(static_cast<getrf_status>(news.status), text));
  std::rethrow_exception(agreed_);
}

}  // namespace getrf::ranks
