#include "testing/support/fresh_process.hpp"

#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>

#include <filesystem>

namespace getrf::testing {

bool is_fresh_process() { return secure_getenv("GETRF_TEST_IS_CHILD") != nullptr; }

void in_fresh_process(std::vector<std::string> settings, const std::function<void()>& body) {
  if (is_fresh_process()) {
    alarm(seconds_until_a_hang);
    return body();
  }
  const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
  std::vector<std::string> command = std::move(settings);
  command.insert(command.begin(), {"env", "-u", "GTEST_TOTAL_SHARDS", "-u", "GTEST_SHARD_INDEX"});
  command.insert(command.end(),
                 {"GETRF_TEST_IS_CHILD=1", std::filesystem::read_symlink("/proc/self/exe"),
                  std::string("--gtest_filter=") + test.test_suite_name() + '.' + test.name(), "--gtest_brief=1"});
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  ASSERT_EQ(posix_spawnp(&child, "env", nullptr, nullptr, words.data(), environ), 0);
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0) << "in a process of its own";
}

}  // namespace getrf::testing
