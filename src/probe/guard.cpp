#include "probe/guard.h"

#include <pthread.h>

namespace wg::probe {
namespace {

constinit std::mutex mutex;

[[gnu::constructor]] void HoldAcrossFork() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
}

}  // namespace

std::unique_lock<std::mutex> LockInheritedTables() { return std::unique_lock(mutex); }

}  // namespace wg::probe
