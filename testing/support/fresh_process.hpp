#pragma once

#include <functional>
#include <string>
#include <vector>

namespace getrf::testing {

/// After this long, an alarm ends a child process.
inline constexpr unsigned seconds_until_a_hang = 60;

/// Starts this program again for the current test alone, with the NAME=value settings added to its environment. That
/// process runs `body` and ends as any program does. The test fails unless it passes there.
void in_fresh_process(std::vector<std::string> settings, const std::function<void()>& body);

bool is_fresh_process();

}  // namespace getrf::testing
