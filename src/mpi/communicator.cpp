#include "mpi/communicator.hpp"

#include <array>
#include <string>
#include <string_view>

#include "runtime/errors.hpp"

namespace getrf::mpi {
namespace {

std::string describe(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  return MPI_Error_string(code, text.data(), &length) == MPI_SUCCESS ? text.data() : "error " + std::to_string(code);
}

}  // namespace

MpiError::MpiError(int code, const char* call) : Error(GETRF_ERROR_MPI, std::string(call) + ": " + describe(code)) {}

Communicator::Communicator(MPI_Comm original) {
  check(MPI_Comm_dup(original, &handle_), "MPI_Comm_dup");
  check(MPI_Comm_rank(handle_, &rank_), "MPI_Comm_rank");
  check(MPI_Comm_size(handle_, &size_), "MPI_Comm_size");
}

void Communicator::close() { check(MPI_Comm_free(&handle_), "MPI_Comm_free"); }

int Communicator::rank_on_node() const {
  MPI_Comm node = MPI_COMM_NULL;
  int rank = 0;
  check(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node), "MPI_Comm_split_type");
  check(MPI_Comm_rank(node, &rank), "MPI_Comm_rank");
  check(MPI_Comm_free(&node), "MPI_Comm_free");
  return rank;
}

int64_t Communicator::minimum(int64_t value) const {
  check(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MIN, handle_), "MPI_Allreduce");
  return value;
}

void Communicator::run_together(const std::function<void()>& work) const {
  try {
    work();
  } catch (const MpiError&) {
    throw;
  } catch (const std::exception& failure) {
    if (agreed_) std::rethrow_exception(agreed_);
    agree(&failure);
  }
  checkpoint();
}

void Communicator::agree(const std::exception* failure) const {
  const auto first = static_cast<int>(minimum(failure != nullptr ? rank_ : size_));
  if (first == size_) return;
  struct {
    int status = 0;
    std::array<char, 400> text{};
  } news;
  if (failure != nullptr) {
    news.status = runtime::report(*failure);
    std::string_view(failure->what()).copy(news.text.data(), news.text.size() - 1);
  }
  check(MPI_Bcast(&news, sizeof(news), MPI_BYTE, first, handle_), "MPI_Bcast");
  std::string text = "rank ";
  text.append(std::to_string(first)).append(": ").append(news.text.data());
  agreed_ = std::make_exception_ptr(SharedFailure(static_cast<getrf_status>(news.status), text));
  std::rethrow_exception(agreed_);
}

}  // namespace getrf::mpi
