#include "probe/cuda/inspect/harvester.h"

#include <unistd.h>

#include "os/staged_file.h"

namespace wg::probe::cuda {

void Harvester::KeepCubin(uint32_t checksum, std::string_view cubin) {
  const char* folder = session_.settings().plan.folder.data();
  const std::string path = wire::CubinPath(folder, checksum);
  if (access(path.c_str(), F_OK) == 0) return;
  try {
    os::StagedFile staged(path);
    staged.file().Duplicate().Write(cubin);
    staged.Publish(os::IfExists::kReplace);
  } catch (const Error&) {
    session_.Notify(wire::Severity::kError, "inspection_not_saved",
                    fmt::format("The probe could not write to {}, so code is missing. "
                                "Set TMPDIR to a folder with room that the program can write to.",
                                folder));
  }
}

size_t Harvester::OnLaunch(const Launch& launch, bool captured) {
  const std::lock_guard lock(mutex_);
  wire::Harvest::Launches& launches = unsent_.kernels[launch.symbol];
  if (!captured) launches.Add({{}, launch.correlation, 1, launch.threads});
  const auto chosen = chosen_.find(std::string_view(launch.symbol));
  return chosen != chosen_.end() ? chosen->second : 0;
}

// At once, since counting may crash the program.
void Harvester::OnChosen(const Launch& launch) {
  std::unique_lock lock(mutex_);
  ++chosen_[launch.symbol];
  unsent_.kernels[launch.symbol].chosen.push_back(launch.correlation);
  lock.unlock();
  SendLaunches();
}

bool Harvester::Gather(const Launch* launch,
                       const std::function<void(const nvidia::TakeCount&)>& produce) {
  const wire::Harvest::Figures of_launch{launch != nullptr ? 1U : 0U,
                                         launch != nullptr ? launch->threads : 0};
  wire::Harvest fresh;
  auto last = fresh.functions.end();
  produce([&](const nvidia::CodeCount& count) {
    if (last == fresh.functions.end() || last->first.cubin != count.cubin ||
        last->first.symbol != count.symbol) {
      last = fresh.functions
                 .try_emplace({count.cubin, count.symbol, launch != nullptr ? launch->symbol : ""},
                              of_launch)
                 .first;
    }
    last->second.series[count.name][count.offset] += count.value;
  });
  fresh.WriteTo(*session_.Results());
  return !fresh.functions.empty();
}

// The lane is taken first, so that launches arrive in their order.
void Harvester::SendLaunches() {
  const LockedLane lane = session_.Results();
  std::unique_lock lock(mutex_);
  const wire::Harvest launches = std::exchange(unsent_, {});
  lock.unlock();
  launches.WriteTo(*lane);
}

}  // namespace wg::probe::cuda
