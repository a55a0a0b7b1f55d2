// A bad argument gives minus its position and touches nothing.
#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

class BadArguments : public Fixture {
 protected:
  using Spoil = std::function<void(Request&)>;

  /// Does nothing if the entry point has no such argument.
  void expect_refusal(char argument, const Spoil& spoil) {
    const auto position = static_cast<Int>(entry().arguments.find(argument) + 1);
    if (position == 0) return;
    SCOPED_TRACE(::testing::Message() << "argument " << argument);
    const Matrix a = random(12, 10, 1);
    Operand operand = operand_for(a, {.nb = 3});
    Request request = operand.request();
    parts = operand.matrix.parts;
    request.parts = parts.data();
    spoil(request);
    EXPECT_EQ(entry().call(request), -position);
    EXPECT_THAT(getrf_last_error(), ::testing::StartsWith("argument " + std::to_string(position) + " ("));
    EXPECT_EQ(last_path().route, Route::none);
    const Factors after = operand.fetch();
    EXPECT_EQ(after.info, argument == 'i' ? 0 : -position);
    EXPECT_TRUE(after.lu == a);
    EXPECT_EQ(std::ranges::count(after.ipiv, -1), a.n);
  }

  std::vector<void*> parts;
};

TEST_P(BadArguments, Sizes) {
  for (const Int negative : {Int{-1}, std::numeric_limits<Int>::min()}) {
    expect_refusal('m', [&](Request& r) { r.m = negative; });
    expect_refusal('n', [&](Request& r) { r.n = negative; });
    expect_refusal('b', [&](Request& r) { r.nb = negative; });
    expect_refusal('l', [&](Request& r) { r.ld = negative; });
  }
  for (const Int ngpu : {-1, 0, Context::device_count + 1, GETRF_MAX_DEVICES + 1}) {
    expect_refusal('g', [&](Request& r) { r.ngpu = ngpu; });
  }
  expect_refusal('b', [](Request& r) { r.nb = 0; });
  expect_refusal('l', [](Request& r) { r.ld = r.m - 1; });
  expect_refusal('l', [](Request& r) { r.ld = r.m = 0; });
  expect_refusal('l', [](Request& r) { r.ld = r.n = std::numeric_limits<Int>::max(); });
}

TEST_P(BadArguments, NullAndMisalignedPointers) {
  expect_refusal('A', [&](Request&) { parts.back() = nullptr; });
  expect_refusal('A', [&](Request&) { parts.back() = static_cast<std::byte*>(parts.back()) + 1; });
  if (entry().name == "mgpu") expect_refusal('A', [](Request& r) { r.parts = nullptr; });
  expect_refusal('p', [](Request& r) { r.ipiv = nullptr; });
  expect_refusal('i', [](Request& r) { r.info = nullptr; });
}

TEST_P(BadArguments, TheFirstOfSeveralIsReported) {
  expect_refusal('m', [](Request& r) { r.m = r.n = r.ld = -1; });
  expect_refusal('A', [&](Request& r) { parts[0] = r.ipiv = nullptr; });
}

class MisplacedArguments : public BadArguments {};

TEST_P(MisplacedArguments, MemoryOfTheWrongKind) {
  const Buffer on_device = context->device_buffer(4096);
  expect_refusal('i', [&](Request& r) { r.info = on_device.at(); });
  std::vector<Scalar> pageable(256);
  if (entry().route != Route::device) {
    expect_refusal('A', [&](Request&) { parts[0] = on_device.at(); });
    expect_refusal('p', [&](Request& r) { r.ipiv = on_device.at(); });
  } else if (!context->backend().device(0).properties().reads_pageable) {
    expect_refusal('A', [&](Request&) { parts[0] = pageable.data(); });
  }
}

class ArgumentsOnOtherDevices : public BadArguments {};

TEST_P(ArgumentsOnOtherDevices, AreRefused) {
  const Buffer elsewhere = context->device_buffer(4096, 5);
  expect_refusal('p', [&](Request& r) { r.ipiv = elsewhere.at(); });
  if (entry().takes_ngpu()) expect_refusal('A', [&](Request&) { std::swap(parts[1], parts[2]); });
}

bool has_arguments(const Variant& v) { return !v.entry->arguments.empty() && v.panel == PanelPlace::cpu; }

RUN_ACROSS(entry_points, BadArguments, one_of_each_kind, has_arguments);
RUN_ACROSS(entry_points, MisplacedArguments, {shuffled_machine, cuda_machine}, has_arguments);
RUN_ACROSS(entry_points, ArgumentsOnOtherDevices, {shuffled_machine},
           [](const Variant& v) { return has_arguments(v) && v.entry->route == Route::device; });

}  // namespace
}  // namespace getrf::testing
