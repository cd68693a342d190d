// What of the CUDA probe runs without a GPU, against real copies of CUPTI.
#include <gmock/gmock.h>

#include "nvidia/checked_versions.h"

namespace wg {
namespace {

TEST(CuptiLayouts, WereCheckedAgainstTheHeadersOfCuda12And13) {
  const std::set<int>& versions = test::CheckedCuptiVersions();
  if (versions.size() < 2)
    GTEST_SKIP() << "needs a CUDA toolkit, and micromamba or conda for the other headers";
  EXPECT_LT(*versions.begin(), 130'000);
  EXPECT_GE(*versions.rbegin(), 130'000);
}

}  // namespace
}  // namespace wg

#ifdef WARPGLASS_CUDA

#include <thread>

#include "nvidia/activity_layouts.h"
#include "nvidia/cupti_search.h"
#include "os/sockets/local_socket.h"
#include "os/thread.h"
#include "probe/cuda/activity_buffers.h"
#include "probe/cuda/activity_switch.h"
#include "probe/cuda/call_catalog.h"
#include "probe/cuda/poll_run.h"
#include "probe/thread_ids.h"
#include "support/paths.h"
#include "wire/record_view.h"
#include "wire/ring_reader.h"

namespace wg {
namespace {

using nvidia::Cupti;
using testing::ElementsAre;
using testing::HasSubstr;

CUptiResult Accept(const Cupti&) { return CUPTI_SUCCESS; }

// Those that scripts/test fetched, and the toolkit's own. CUPTI 13.2 cannot be called with no
// driver.
std::vector<Cupti> EveryCupti() {
  std::vector<Cupti> all;
  if (CUPTI_API_VERSION < 130'200) all.push_back(nvidia::FindCupti(0, Accept).found.value());
  for (const char* name : {"12.1/targets/x86_64-linux/lib/libcupti.so.12",
                           "12.9/targets/x86_64-linux/lib/libcupti.so.12"}) {
    std::string absent;
    if (const auto cupti = Cupti::Load(test::SourcePath("build/deps/cupti-") + name, absent))
      all.push_back(*cupti);
  }
  return all;
}

TEST(CuptiSearch, ACopyThatFailsIsPassedOver) {
  if (EveryCupti().size() < 2) GTEST_SKIP() << "needs a second CUPTI";
  int tries = 0;
  const auto search = nvidia::FindCupti(13'000, [&](const Cupti&) {
    return ++tries == 1 ? CUPTI_ERROR_NOT_COMPATIBLE : CUPTI_SUCCESS;
  });
  EXPECT_TRUE(search.found);
  EXPECT_THAT(search.rejected, ElementsAre(HasSubstr("CUPTI_ERROR_NOT_COMPATIBLE")));
}

TEST(CuptiSearch, OneThatIsTooNewIsNamedWithBothVersions) {
  const Cupti cupti = nvidia::FindCupti(0, Accept).found.value();
  const auto search = nvidia::FindCupti(11'080, Accept);
  EXPECT_FALSE(search.found);
  EXPECT_THAT(search.Explain(),
              HasSubstr(cupti.library.path() + " is for CUDA " + std::to_string(cupti.cuda_major) +
                        " and the driver for CUDA 11.8: it is too new"));
}

TEST(CallCatalog, EveryLaunchIsRecordedAndNoBookkeeping) {
  if (EveryCupti().empty()) GTEST_SKIP() << "needs a CUPTI that runs with no driver";
  for (const Cupti& cupti : EveryCupti()) {
    std::map<std::string, probe::cuda::CallKind> kinds;
    for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
      for (uint32_t id = 1; id < 2048; ++id) {
        const char* name = nullptr;
        if (cupti.GetCallbackName(domain, id, &name) == CUPTI_SUCCESS)
          kinds[name] = probe::cuda::Classify(name);
      }
    }
    for (const auto& [name, kind] : kinds) {
      EXPECT_TRUE(kind.by_default || name.find("Launch") == std::string::npos) << name;
      EXPECT_TRUE(!kind.by_default || name.find("Get") == std::string::npos) << name;
    }
    EXPECT_EQ(kinds.at("cudaLaunchKernel_ptsz_v7000").role, wire::Role::kLaunch);
    EXPECT_TRUE(kinds.at("cuStreamSynchronize_ptsz").per_thread_stream);
    EXPECT_EQ(kinds.at("cuMemMap").role, wire::Role::kMap);
    EXPECT_EQ(kinds.at("cuMemMapArrayAsync").role, wire::Role::kOther);
  }
}

TEST(CallCatalog, WaitsAndWorkOfEveryKindHaveTheirRole) {
  using enum wire::Role;
  for (const auto& [name, role] : std::map<std::string, wire::Role>{
           {"cudaLaunchHostFunc_v10000", kHostFunction},
           {"cuStreamAddCallback_ptsz", kHostFunction},
           {"cuStreamWaitValue64_v2", kValueWait},
           {"cuStreamBatchMemOp_v2_ptsz", kValueWait},
           {"cudaWaitExternalSemaphoresAsync_v2_v11020", kSemaphoreWait},
           {"cuSignalExternalSemaphoresAsync", kOther},
           {"cuCtxRecordEvent", kEventRecord},
           {"cuGreenCtxWaitEvent", kStreamWait},
           {"cudaExecutionCtxRecordEvent_v13010", kEventRecord},
           {"cudaExecutionCtxSynchronize_v13010", kDeviceSync},
           {"cuMemBatchDecompressAsync", kWork}}) {
    EXPECT_EQ(probe::cuda::Classify(name).role, role) << name;
    EXPECT_TRUE(probe::cuda::Classify(name).by_default) << name;
  }
}

TEST(PollRun, OnlyAnUnbrokenRunOfADrivingThreadIsAWait) {
  probe::cuda::PollRun run;
  uint64_t now = 0;
  const auto poll = [&](int misses, int64_t pause_ns = 1000) {
    for (int i = 0; i < misses; ++i, now += pause_ns) {
      EXPECT_FALSE(run.OnPoll(1, false, now, static_cast<int64_t>(now)));
      EXPECT_FALSE(run.OnPoll(2, true, now, static_cast<int64_t>(now)));
    }
    return run.OnPoll(1, true, now, static_cast<int64_t>(now));
  };
  EXPECT_FALSE(poll(5));
  run.Interrupt();
  const uint64_t start = now;
  EXPECT_EQ(poll(300), start);
  EXPECT_FALSE(poll(2));
  EXPECT_FALSE(poll(5, os::kSecondNs));
}

// This process as a probe, with a ring that the test reads.
class ActivityBuffersTest : public testing::Test {
 protected:
  ActivityBuffersTest() {
    os::Listener listener;
    setenv(wire::kSocketVariable, listener.name().c_str(), 1);
    const std::jthread recorder([&] {
      std::optional<os::Peer> peer;
      while (!(peer = listener.Accept())) os::SleepNs(os::kMillisecondNs);
      os::SendDescriptor(*peer, memory);
    });
    session = probe::Session::Get();
  }

  std::vector<uint32_t> SentCorrelations() {
    std::vector<uint32_t> sent;
    reader.Drain([&](const wire::Slice& slice) {
      std::string_view records = slice.records;
      while (const auto record = wire::TakeRecord(records)) {
        if (record->kind == wire::Kind::kKernel)
          sent.push_back(record->As<wire::Kernel>().work.correlation);
      }
    });
    return sent;
  }

  os::Descriptor memory = os::CreateSharedMemory(wire::kSmallestRingBytes);
  os::Mapping mapping{memory};
  wire::RingReader reader{wire::Ring(mapping.bytes()), {}};
  probe::Session* session = nullptr;
};

TEST_F(ActivityBuffersTest, EachRecordIsSentOnceAsSoonAsItHasEnded) {
  using nvidia::activity::Kernel;
  if (EveryCupti().empty()) GTEST_SKIP() << "needs a CUPTI that runs with no driver";
  for (const Cupti& cupti : EveryCupti()) {
    SCOPED_TRACE(cupti.library.path());
    probe::cuda::LoadedKernels kernels;
    probe::cuda::ActivityBuffers buffers(*session, cupti, kernels);
    uint8_t* buffer = buffers.Lend();
    // CUPTI says how long its kernel records are, by where it finds the second in a buffer of
    // kinds.
    std::vector<uint32_t> kinds(1024, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    auto* record = reinterpret_cast<CUpti_Activity*>(kinds.data());
    ASSERT_EQ(cupti.ActivityGetNextRecord(reinterpret_cast<uint8_t*>(kinds.data()), 4096, &record),
              CUPTI_SUCCESS);
    const size_t stride =
        reinterpret_cast<uintptr_t>(record) - reinterpret_cast<uintptr_t>(kinds.data());
    const auto put = [&](uint32_t index, bool ended) {
      const uint64_t now = ended ? session->Ticks() : 0;
      new (buffer + index * stride) Kernel{.kind = nvidia::activity::Kind::kConcurrentKernel,
                                           .start = now,
                                           .end = now,
                                           .correlation = index,
                                           .name = "k"};
    };

    put(0, true), put(1, false), put(2, true);
    buffers.SendFinished(session->Ticks());
    EXPECT_THAT(SentCorrelations(), ElementsAre(0, 2));
    put(1, true), put(3, false);
    buffers.SendFinished(session->Ticks());
    EXPECT_THAT(SentCorrelations(), ElementsAre(1));
    put(3, true), put(4, true);
    buffers.TakeBack(buffer, 5 * stride);
    buffers.SendReturned();
    EXPECT_THAT(SentCorrelations(), ElementsAre(3, 4));
    ASSERT_EQ(buffers.Lend(), buffer);
    buffers.SendFinished(session->Ticks());
    EXPECT_THAT(SentCorrelations(), ElementsAre());
  }
}

TEST_F(ActivityBuffersTest, KindsAreOnOnceAskedForAndUnlessSuspended) {
  if (EveryCupti().empty()) GTEST_SKIP() << "needs a CUPTI that runs with no driver";
  static std::set<CUpti_ActivityKind> enabled;
  Cupti cupti = EveryCupti()[0];
  cupti.ActivityEnable = [](auto kind) { return enabled.insert(kind), CUPTI_SUCCESS; };
  cupti.ActivityDisable = [](auto kind) { return enabled.erase(kind), CUPTI_SUCCESS; };
  probe::cuda::ActivitySwitch activity(*session, cupti);
  activity.OnCapture(true);
  EXPECT_THAT(enabled, ElementsAre());
  activity.Resume();
  EXPECT_TRUE(enabled.contains(CUPTI_ACTIVITY_KIND_MEMCPY));
  EXPECT_FALSE(enabled.contains(CUPTI_ACTIVITY_KIND_MEMCPY2));
  activity.AddPeerCopies();
  EXPECT_TRUE(enabled.contains(CUPTI_ACTIVITY_KIND_MEMCPY2));

  const std::set<CUpti_ActivityKind> before = enabled;
  activity.Suspend();
  activity.OnCapture(true);
  EXPECT_THAT(enabled, ElementsAre());
  activity.Resume();
  EXPECT_EQ(enabled, before);
}

TEST(ThreadIds, ARecordIsNotGivenToALaterThreadOfTheSameName) {
  std::thread([] {
    const auto name = static_cast<uint32_t>(pthread_self());
    probe::RememberThisThread(100);
    EXPECT_EQ(probe::SystemThreadId(name, 150), os::ThreadId());
    EXPECT_EQ(probe::SystemThreadId(name + 1, 150), 0);
    probe::RememberThisThread(200);
    EXPECT_EQ(probe::SystemThreadId(name, 150), 0);
    EXPECT_EQ(probe::SystemThreadId(name, 250), os::ThreadId());
  }).join();
}

}  // namespace
}  // namespace wg

#endif
