#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "backend/collectives.hpp"
#include "backend/error.hpp"
#include "testing/support/shuffled_backend.hpp"

namespace getrf::testers {

/// NCCL for simulated cards. A message is a file, and a stream that receives stands still until that is there or the
/// communicator is gone. To end one waits for all ranks.
class SimulatedNccl final : public CollectivesLibrary {
 public:
  [[nodiscard]] Id make_id() override {
    Id id{};
    auto* const folder = reinterpret_cast<char*>(id.data());
    (::testing::TempDir() + "getrf-nccl-XXXXXX").copy(folder, id.size() - 1);
    if (mkdtemp(folder) == nullptr) throw std::runtime_error("no folder for the messages");
    return id;
  }

  [[nodiscard]] std::unique_ptr<Collectives> join(Device& /*device*/, const Id& id, int rank, int size) override {
    ++joined;
    return std::make_unique<End>(*this, reinterpret_cast<const char*>(id.data()), rank, size);
  }

  int joined = 0;
  int alive = 0;
  testing::Trigger failed_call;  ///< counts the making of a communicator too, and shows only in is_ready

 private:
  class End final : public Collectives {
   public:
    End(SimulatedNccl& library, std::filesystem::path folder, int rank, int size)
        : library_(library), folder_(std::move(folder)), rank_(rank), sent_(size), received_(size) {
      ++library_.alive;
      start_call();
    }
    End(const End&) = delete;
    End& operator=(const End&) = delete;
    ~End() override {
      --library_.alive;
      std::ofstream(folder_ / fmt::format("left-{}", rank_)).flush();
      const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
      for (size_t other = 0; other < sent_.size(); ++other) {
        while (exists(folder_) && !exists(folder_ / fmt::format("left-{}", other))) {
          if (std::chrono::steady_clock::now() > deadline) {
            ADD_FAILURE() << "rank " << rank_ << " aborts alone";
            return;
          }
          std::this_thread::yield();
        }
      }
      std::error_code ignored;
      // Renamed first, so that the others see it go at once.
      std::filesystem::rename(folder_, folder_.string() + ".gone", ignored);
      std::filesystem::remove_all(folder_.string() + ".gone", ignored);
    }

    [[nodiscard]] bool is_ready() override {
      if (has_failed_) throw Error(GETRF_ERROR_DEVICE, "a simulated failure of NCCL");
      if (questions_left_-- > 0) return false;
      // As in NCCL, the work reaches its stream only now.
      if (const auto enqueue = std::exchange(enqueue_, nullptr)) enqueue();
      return true;
    }

    void broadcast(Stream& stream, std::span<std::byte> buffer, int root) override {
      start_call([=, this, &stream] {
        if (rank_ != root) return receive(stream, buffer, root);
        for (int to = 0; to < std::ssize(sent_); ++to) {
          if (to != root) send(stream, buffer, to);
        }
      });
    }

    void exchange(Stream& stream, std::span<const std::byte> out, int to, std::span<std::byte> in, int from) override {
      start_call([=, this, &stream] {
        if (!out.empty()) send(stream, out, to);
        if (!in.empty()) receive(stream, in, from);
      });
    }

   private:
    void start_call(std::function<void()> enqueue = {}) {
      EXPECT_FALSE(enqueue_) << "the call before has not taken effect";
      enqueue_ = std::move(enqueue);
      questions_left_ = rank_ == 1 ? 1 : 0;
      has_failed_ = library_.failed_call.fires();
    }

    void send(Stream& stream, std::span<const std::byte> bytes, int to) {
      const std::filesystem::path file = folder_ / fmt::format("{}-{}-{}", rank_, to, sent_[to]++);
      testing::ShuffledBackend::launch(stream, bytes, [=] {
        std::ofstream(file.string() + ".part").write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
        std::error_code ignored;  // the folder has gone with another rank's end
        std::filesystem::rename(file.string() + ".part", file, ignored);
      });
    }

    void receive(Stream& stream, std::span<std::byte> bytes, int from) {
      const std::filesystem::path file = folder_ / fmt::format("{}-{}-{}", from, rank_, received_[from]++);
      testing::ShuffledBackend::launch(
          stream, bytes, [=] { std::ifstream(file).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)); },
          [file, end = std::weak_ptr(lifetime_)] { return end.expired() || std::filesystem::exists(file); });
    }

    SimulatedNccl& library_;
    std::filesystem::path folder_;
    int rank_;
    std::vector<int> sent_;
    std::vector<int> received_;
    std::function<void()> enqueue_;
    int questions_left_ = 0;
    bool has_failed_ = false;
    std::shared_ptr<int> lifetime_ = std::make_shared<int>();
  };
};

}  // namespace getrf::testers
