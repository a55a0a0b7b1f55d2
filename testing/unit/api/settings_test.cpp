// Environment variables, handles, and what the library tells about its calls.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "backend/error.hpp"
#include "runtime/environment.hpp"
#include "testing/support/fixture.hpp"

namespace getrf::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

runtime::Settings parse(std::string_view variable, const char* value) {
  return runtime::parse_environment([&](const char* name) { return name == variable ? value : nullptr; });
}

TEST(Environment, GoodValues) {
  EXPECT_EQ(parse("GETRF_BACKEND", "cuda").backend, GETRF_BACKEND_CUDA);
  EXPECT_EQ(parse("GETRF_BACKEND", "host").backend, GETRF_BACKEND_HOST);
  EXPECT_EQ(parse("GETRF_BACKEND", "").backend, GETRF_BACKEND_AUTO);
  EXPECT_EQ(parse("GETRF_DEVICES", "2,0,0,11").devices, (std::vector{2, 0, 0, 11}));
  EXPECT_EQ(parse("GETRF_PANEL", "cpu").panel, PanelPlace::cpu);
  EXPECT_EQ(parse("GETRF_PANEL", "gpu").panel, PanelPlace::gpu);
  EXPECT_EQ(parse("GETRF_MATH", "native").math, lu::Math::native);
  EXPECT_EQ(parse("GETRF_MATH", "Integer").math, lu::Math::integer);
  EXPECT_EQ(parse("GETRF_LINK", "NCCL").link, runtime::Link::nccl);
  EXPECT_FALSE(parse("GETRF_PEER_COPIES", "off").peer_copies);
  EXPECT_TRUE(parse("GETRF_REPRODUCIBLE", "1").reproducible);
  EXPECT_EQ(parse("GETRF_NB", "96").nb, 96);
  EXPECT_EQ(parse("GETRF_MAX_DEVICE_MEMORY", "1000").max_device_memory, 1000);
  EXPECT_EQ(parse("GETRF_MAX_DEVICE_MEMORY", "3k").max_device_memory, 3 << 10);
  EXPECT_EQ(parse("GETRF_MAX_DEVICE_MEMORY", "5M").max_device_memory, 5 << 20);
  EXPECT_EQ(parse("GETRF_MAX_DEVICE_MEMORY", "6G").max_device_memory, int64_t{6} << 30);
  EXPECT_TRUE(parse("GETRF_OFFLOAD_MIN", "0").offload_min == 0);
  EXPECT_TRUE(parse("GETRF_LOG", "1").log);
  EXPECT_FALSE(parse("GETRF_LOG", "0").log);
  EXPECT_EQ(parse("GETRF_TRACE", "a b.json").trace, "a b.json");
}

TEST(Environment, ValuesAsPeopleTypeThem) {
  for (const char* on : {"true", "yes", "ON", " 1\r"}) EXPECT_TRUE(parse("GETRF_LOG", on).log) << on;
  for (const char* off : {"off", "False", "no", " "}) EXPECT_FALSE(parse("GETRF_LOG", off).log) << off;
  for (const char* host : {"HOST", "cpu"}) EXPECT_EQ(parse("GETRF_BACKEND", host).backend, GETRF_BACKEND_HOST);
  EXPECT_EQ(parse("GETRF_BACKEND", "gpu").backend, GETRF_BACKEND_CUDA);
  EXPECT_EQ(parse("GETRF_PANEL", "CPU").panel, lu::PanelPlace::cpu);
  EXPECT_EQ(parse("GETRF_PANEL", "LAPACK\r").panel, lu::PanelPlace::lapack);
  EXPECT_EQ(parse("GETRF_DEVICES", "0, 0 ,3").devices, (std::vector{0, 0, 3}));
  EXPECT_EQ(parse("GETRF_NB", "\t96 ").nb, 96);
  EXPECT_EQ(parse("GETRF_TRACE", "a.json\r").trace, "a.json");
  const std::vector<std::pair<const char*, int64_t>> mebibytes{{"6GB", 6144},   {"6 GB", 6144},  {"1.5G", 1536},
                                                               {".25gib", 256}, {"512MiB", 512}, {"2T", 1 << 21}};
  for (const auto& [text, count] : mebibytes) {
    EXPECT_EQ(parse("GETRF_MAX_DEVICE_MEMORY", text).max_device_memory, count << 20) << text;
  }
  EXPECT_EQ(parse("GETRF_MAX_DEVICE_MEMORY", "9223372036854775807").max_device_memory, INT64_MAX);
}

TEST(Environment, NonsenseNamesTheVariable) {
  const std::vector<std::pair<std::string, std::vector<const char*>>> cases{
      {"GETRF_BACKEND", {"opencl", "cud", "ho st"}},
      {"GETRF_DEVICES",
       {",", "0,", ",0", "0,,1", "-1", "0 1", "all", "4294967296", "0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0"}},
      {"GETRF_PANEL", {"both", "1"}},
      {"GETRF_MATH", {"fast", "1"}},
      {"GETRF_NB", {"0", "-4", "+4", "12x", "1.5", "0x10", "99999999999999999999"}},
      {"GETRF_MAX_DEVICE_MEMORY",
       {"0", "G", "0G", "-1G", "1,5G", "1.000", "1.2.3G", ".G", "6 GBit", "0.0001K", "9000000000G"}},
      {"GETRF_OFFLOAD_MIN", {"-1", "-0", "never"}},
      {"GETRF_PEER_COPIES", {"host"}},
      {"GETRF_LINK", {"shm"}},
      {"GETRF_REPRODUCIBLE", {"2", "bitwise"}},
      {"GETRF_LOG", {"2", "maybe"}}};
  for (const auto& [variable, values] : cases) {
    for (const char* value : values) {
      try {
        parse(variable, value);
        ADD_FAILURE() << variable << '=' << value << " was accepted";
      } catch (const Error& error) {
        EXPECT_EQ(error.status(), GETRF_ERROR_SETTING);
        EXPECT_THAT(error.what(), MatchesRegex(variable + " must be .*"));
        EXPECT_THAT(error.what(), HasSubstr(std::string("'") + value + "'"));
      }
    }
  }
}

TEST(Handles, SettersTakeGoodValuesAndKeepThemAfterBadOnes) {
  getrf_handle_t handle = nullptr;
  ASSERT_EQ(getrf_create(&handle), 0);
  const std::array<Int, 3> devices{1, 0, -1};
  for (const Int result :
       {getrf_set_backend(handle, GETRF_BACKEND_HOST), getrf_set_devices(handle, 2, devices.data()),
        getrf_set_panel(handle, GETRF_PANEL_CPU), getrf_set_math(handle, GETRF_MATH_NATIVE), getrf_set_nb(handle, 5),
        getrf_set_offload_min(handle, 7), getrf_set_max_device_memory(handle, 9)}) {
    EXPECT_EQ(result, 0);
  }
  for (const Int result :
       {getrf_set_backend(handle, -1), getrf_set_backend(handle, 3), getrf_set_devices(handle, -1, devices.data()),
        getrf_set_devices(handle, GETRF_MAX_DEVICES + 1, devices.data()), getrf_set_panel(handle, -1),
        getrf_set_panel(handle, GETRF_PANEL_LAPACK + 1), getrf_set_math(handle, -1),
        getrf_set_math(handle, GETRF_MATH_INTEGER + 1), getrf_set_nb(handle, -1), getrf_set_offload_min(handle, -1)}) {
    EXPECT_EQ(result, -2);
  }
  EXPECT_EQ(getrf_set_devices(handle, 3, devices.data()), -3);
  EXPECT_EQ(getrf_set_devices(handle, 1, nullptr), -3);
  const runtime::Settings& settings = handle->settings;
  EXPECT_TRUE(settings.backend == GETRF_BACKEND_HOST && settings.panel == PanelPlace::cpu);
  EXPECT_TRUE(settings.nb == 5 && settings.offload_min == 7 && settings.max_device_memory == 9);
  EXPECT_EQ(settings.devices, (std::vector{1, 0}));

  // The host has no device 1, which shows only once the handle is used.
  getrf_use(handle);
  EXPECT_EQ(getrf_get_device_count(), GETRF_ERROR_SETTING);
  EXPECT_THAT(getrf_last_error(), HasSubstr("GETRF_DEVICES"));
  EXPECT_EQ(getrf_destroy(handle), 0);
  EXPECT_GE(getrf_get_device_count(), 1);
}

TEST(Handles, NullIsRefused) {
  for (const Int result : {getrf_create(nullptr), getrf_set_backend(nullptr, 0), getrf_set_devices(nullptr, 0, nullptr),
                           getrf_set_panel(nullptr, 0), getrf_set_math(nullptr, 0), getrf_set_nb(nullptr, 0),
                           getrf_set_offload_min(nullptr, 0), getrf_set_max_device_memory(nullptr, 0),
                           getrf_set_log(nullptr, 0), getrf_set_trace(nullptr, nullptr),
                           getrf_set_stream(nullptr, nullptr), getrf_set_progress(nullptr, nullptr, nullptr)}) {
    EXPECT_EQ(result, -1);
  }
  EXPECT_EQ(getrf_destroy(nullptr), 0);
}

/// The physical devices of a call through the entry point.
std::vector<int> devices_used(Context& context, std::string_view entry) {
  Operand operand(context, entry_named(entry), precision_named('d'), identity(4), {.ngpu = 2});
  must_succeed(operand.factor());
  const runtime::Path& path = last_path();
  return {path.devices.begin(), path.devices.begin() + path.device_count};
}

TEST(DeviceChoice, FollowsTheMatrixThenTheListThenTheCurrentDevice) {
  Context context(shuffled_machine);
  context.shuffled().set_current_device(6);
  EXPECT_EQ(devices_used(context, "host"), std::vector{6});
  EXPECT_EQ(devices_used(context, "gpu"), std::vector{0});
  EXPECT_EQ(devices_used(context, "m"), (std::vector{0, 1}));
  const std::array<Int, 3> listed{4, 2, 2};
  must_succeed(getrf_set_devices(context.handle(), 3, listed.data()));
  EXPECT_EQ(devices_used(context, "host"), std::vector{4});
  EXPECT_EQ(devices_used(context, "m"), (std::vector{4, 2}));
  EXPECT_EQ(getrf_get_backend(), GETRF_BACKEND_CUDA);
  EXPECT_EQ(getrf_get_device_count(), 3);
  EXPECT_EQ(getrf_get_physical_device(2), 2);
  EXPECT_EQ(getrf_get_physical_device(3), -1);
}

TEST(DeviceChoice, TheShorterSideDecidesWhetherToOffload) {
  Context context(shuffled_machine);
  for (const Int n : {9, 10}) {
    Operand operand(context, entry_named("host"), precision_named('s'), filled(50, n, 1));
    must_succeed(getrf_set_offload_min(context.handle(), 10));
    EXPECT_EQ(operand.factor(), 2);
    EXPECT_EQ(last_path().route, n < 10 ? Route::cpu : Route::offload);
  }
}

TEST(DeviceChoice, AStreamOfAnotherDeviceIsNamedAsTheCause) {
  Context context(shuffled_machine);
  const Precision& d = precision_named('d');
  const Matrix a = random_matrix(d, 9, 9, 1);
  const std::unique_ptr<Stream> stream = context.backend().device(1).make_stream(Priority::normal);
  for (const char* entry : {"host", "gpu"}) {
    Operand operand(context, entry_named(entry), d, a);
    must_succeed(getrf_set_stream(context.handle(), stream.get()));
    EXPECT_EQ(operand.factor(), GETRF_ERROR_SETTING) << entry;
    EXPECT_THAT(getrf_last_error(), HasSubstr("stream"));
    must_succeed(getrf_set_stream(context.handle(), nullptr));
    EXPECT_TRUE(operand.fetch().lu == a);
    EXPECT_EQ(operand.factor(), 0);
  }
}

TEST(Results, EachHasItsOwnSentence) {
  std::set<std::string> sentences;
  for (Int status = GETRF_ERROR_MPI - 1; status <= -99; ++status) {
    EXPECT_TRUE(sentences.insert(getrf_strerror(status)).second) << status;
  }
  EXPECT_STREQ(getrf_strerror(-1), getrf_strerror(-99));
  EXPECT_STREQ(getrf_strerror(0), "success");
  EXPECT_THAT(getrf_strerror(7), HasSubstr("singular"));
  EXPECT_THAT(getrf_version(), MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

class Reports : public Fixture {
 protected:
  [[nodiscard]] Operand operand(std::string_view entry) {
    return {*context, entry_named(entry), precision_named('z'), identity(40), {.ngpu = 2, .nb = 8}};
  }
};

TEST_P(Reports, TheLogHasOneLineForEachCall) {
  Operand small = operand("small");
  must_succeed(getrf_set_log(handle(), 1));
  ::testing::internal::CaptureStderr();
  small.factor();
  operand("mgpu").factor();
  Int info = 0;
  getrf_sgetrf(2, -3, nullptr, 2, nullptr, &info);
  must_succeed(getrf_set_log(handle(), 0));
  small.factor();
  const std::string times = " time=[0-9.]+s startup=[0-9.]+s";
  const std::string backend = is_on(Machine::Kind::host) ? "host" : "cuda";
  const std::string panel = is_on(Machine::Kind::host) ? "cpu" : "gpu";
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              MatchesRegex("getrf: getrf_zgetrf m=40 n=40 path=cpu info=0" + times + "\n" +
                           "getrf: getrf_zgetrf_mgpu ngpu=2 m=40 n=40 nb=8 path=device backend=" + backend +
                           " devices=0,[01] panel=" + panel + " integer=0.00 info=0" + times + "\n" +
                           "getrf: getrf_sgetrf m=2 n=-3 path=none info=-2" + times + " error: argument 2 [^\n]*\n"));
}

TEST_P(Reports, TheLogNamesTheDevicesAndPanelsOfACallThatTheCapRefuses) {
  Operand refused = operand("host");
  must_succeed(getrf_set_panel(handle(), GETRF_PANEL_GPU));
  must_succeed(getrf_set_max_device_memory(handle(), 1));
  must_succeed(getrf_set_log(handle(), 1));
  ::testing::internal::CaptureStderr();
  refused.factor();
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr(is_on(Machine::Kind::host) ? " path=offload backend=host devices=0 panel=cpu info=-105 "
                                                   : " path=offload backend=cuda devices=0 panel=gpu info=-105 "));
}

TEST_P(Reports, TheTraceShowsEveryDeviceAndTheCpusPanels) {
  const std::string path = ::testing::TempDir() + "getrf_trace_" + std::to_string(getpid()) + ".json";
  must_succeed(getrf_set_trace(handle(), path.c_str()));
  must_succeed(getrf_set_panel(handle(), GETRF_PANEL_CPU));
  EXPECT_EQ(operand("mgpu").factor(), 0);
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  std::filesystem::remove(path);
  EXPECT_THAT(text.str(), MatchesRegex("\\{\"traceEvents\":\\[.*\"ph\":\"X\".*\\}\n"));
  for (const char* stage : {"device 0 update: ", "device 1 panel: ", "host: leaf"}) {
    EXPECT_THAT(text.str(), HasSubstr(stage));
  }
}

TEST_P(Reports, ATraceThatCannotBeOpenedStopsTheCallBeforeItStarts) {
  Operand spared(*context, entry_named("host"), precision_named('d'), filled(2, 2, 3));
  must_succeed(getrf_set_trace(handle(), ::testing::TempDir().c_str()));
  EXPECT_EQ(spared.factor(), GETRF_ERROR_FILE);
  EXPECT_THAT(getrf_last_error(), HasSubstr("GETRF_TRACE"));
  EXPECT_TRUE(spared.fetch().lu == filled(2, 2, 3));
  must_succeed(getrf_set_trace(handle(), nullptr));
  EXPECT_EQ(spared.factor(), 2);
}

RUN_ACROSS(machines, Reports, one_of_each_kind);

}  // namespace
}  // namespace getrf::testing
