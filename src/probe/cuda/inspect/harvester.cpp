#include "probe/cuda/inspect/harvester.h"

#include <unistd.h>

#include "os/staged_file.h"

namespace wg::probe::cuda {
namespace {

constexpr int64_t kRestPerWrite = 20;

}  // namespace

// The time tells a process from the one that it becomes by exec.
Harvester::Harvester(Session& session, std::string folder, wire::Pass pass)
    : session_(session),
      folder_(std::move(folder)),
      path_(fmt::format("{}/{}{}.{}", folder_, wire::HarvestPrefix(pass), getpid(), os::NowNs())),
      harvest_{.pid = static_cast<uint64_t>(getpid())} {}

void Harvester::KeepCubin(uint32_t checksum, std::string_view cubin) {
  const std::string path = wire::CubinPath(folder_, checksum);
  if (access(path.c_str(), F_OK) != 0) Write(path, cubin);
}

size_t Harvester::OnLaunch(const Launch& launch, bool captured) {
  const std::lock_guard lock(mutex_);
  changed_ = true;
  wire::Harvest::Launches& launches = harvest_.kernels[launch.symbol];
  if (!captured) {
    if (launches.count++ == 0) launches.first_correlation = launch.correlation;
    launches.threads += launch.threads;
  }
  return launches.chosen.size();
}

void Harvester::OnChosen(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  changed_ = true;
  harvest_.kernels[launch.symbol].chosen.push_back(launch.correlation);
}

bool Harvester::Gather(const Launch* launch,
                       const std::function<void(const nvidia::TakeCount&)>& produce) {
  // Apart at first, so that no launch waits for the lock while CUPTI is at work.
  decltype(harvest_.functions) fresh;
  auto last = fresh.end();
  produce([&](const nvidia::CodeCount& count) {
    if (last == fresh.end() || last->first.cubin != count.cubin ||
        last->first.symbol != count.symbol) {
      last = fresh.try_emplace({count.cubin, count.symbol, launch != nullptr ? launch->symbol : ""})
                 .first;
    }
    last->second.series[count.name][count.offset] += count.value;
  });
  for (const auto& [function, figures] : fresh) {
    const std::lock_guard lock(mutex_);
    changed_ = true;
    wire::Harvest::Figures& total = harvest_.functions[function];
    if (launch != nullptr) {
      ++total.launches;
      total.threads += launch->threads;
    }
    for (const auto& [name, series] : figures.series) {
      wire::Harvest::Series& sums = total.series[name];
      for (const auto& [offset, value] : series) sums[offset] += value;
    }
  }
  return !fresh.empty();
}

void Harvester::Save(bool now) {
  const std::lock_guard saving(saving_mutex_);
  const int64_t start_ns = os::NowNs();
  if (!now && start_ns < next_save_ns_) return;
  std::unique_lock lock(mutex_);
  if (!std::exchange(changed_, false)) return;
  const std::string bytes = wire::Encode(harvest_);
  lock.unlock();
  Write(path_, bytes);
  next_save_ns_ = start_ns + (os::NowNs() - start_ns) * kRestPerWrite;
}

void Harvester::Write(const std::string& path, std::string_view bytes) {
  try {
    os::StagedFile staged(path);
    staged.file().Duplicate().Write(bytes);
    staged.Publish(os::IfExists::kReplace);
  } catch (const Error&) {
    session_.Notify(wire::Severity::kError, "inspection_not_saved",
                    fmt::format("The probe could not write to {}, so code or figures are missing. "
                                "Set TMPDIR to a folder with room that the program can write to.",
                                folder_));
  }
}

}  // namespace wg::probe::cuda
