#include "base/memory_budget.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <utility>

namespace wg {

// Why a job's allocation was refused.
enum class Refusal : uint8_t {
  kNone,
  kNotItsTurn,  // Others were waiting to run alone.
  kNoMemory,
  kTooLarge,  // Its own allocations are over the budget.
};

// One attempt at a job.
struct BudgetedJob : std::enable_shared_from_this<BudgetedJob> {
  const std::atomic<bool>* cancelled = nullptr;
  std::atomic<int64_t> bytes = 0;  // What its threads have allocated, less what they have freed.
  std::atomic<Refusal> refusal = Refusal::kNone;
  std::atomic<bool> ended = false;  // A thread of its may live on in its result.
  // The budget's mutex guards the rest.
  bool large = false;
  bool aside = false;    // It waits for others.
  bool awaited = false;  // It may still hold what was in the caches.
};

namespace {

using namespace std::chrono_literals;

// A thread reports its allocations in steps of this size, so that most cost it one addition.
constexpr int64_t kStepBytes = 64 << 10;

// Nothing may be allocated for a job while the mutex is held.
struct Ledger {
  int64_t small_jobs_bytes() const { return options.bytes / 8; }
  int64_t large_jobs_bytes() const { return options.bytes - small_jobs_bytes(); }
  int64_t most_bytes_of_small_job() const {
    return std::min<int64_t>(options.bytes / 32, 64 << 20);
  }

  BudgetOptions options;
  std::atomic<int64_t> used_bytes = 0;
  std::atomic<bool> all_cancelled = false;

  std::mutex mutex;
  std::condition_variable changed;
  std::list<BudgetedJob*> jobs;
  std::list<BudgetedJob*> queue;  // Those that want to run alone.
  BudgetedJob* alone = nullptr;   // The first of them, once no other large job runs.
};

// Never destroyed, since detached threads may free memory while the process ends.
Ledger& TheLedger() {
  static auto* ledger = new Ledger;
  return *ledger;
}

thread_local BudgetedJob* current_job = nullptr;
thread_local int64_t unreported_bytes = 0;
thread_local int64_t step_bytes = 0;  // 0 until the thread has a LastReport, and after that.

void Report() {
  const int64_t bytes = std::exchange(unreported_bytes, 0);
  TheLedger().used_bytes += bytes;
  if (current_job != nullptr) current_job->bytes += bytes;
}

struct LastReport {
  LastReport() { step_bytes = kStepBytes; }
  ~LastReport() {
    step_bytes = 0;
    Report();
  }
};

// Returns whether it was time for a report.
bool Count(int64_t bytes) {
  unreported_bytes += bytes;
  if (std::abs(unreported_bytes) < step_bytes) return false;
  thread_local const LastReport last;
  Report();
  return true;
}

bool IsCancelled(const BudgetedJob& job) {
  return TheLedger().all_cancelled || (job.cancelled != nullptr && *job.cancelled);
}

// An exception from a destructor that runs for another would end the process.
bool MayRefuse() {
  return current_job != nullptr && !current_job->ended && std::uncaught_exceptions() == 0;
}

// Whether the job may keep what has just been counted.
Refusal Judge(BudgetedJob& job) {
  Ledger& ledger = TheLedger();
  if (job.bytes > ledger.large_jobs_bytes()) return Refusal::kTooLarge;
  const std::lock_guard lock(ledger.mutex);
  const auto within = [](int64_t bytes, int64_t most) {
    return bytes <= most ? Refusal::kNone : Refusal::kNoMemory;
  };
  int64_t beside_bytes = 0;  // Of the small jobs beside one that runs alone.
  if (ledger.alone != nullptr) {
    for (const BudgetedJob* other : ledger.jobs) {
      if (other != ledger.alone) beside_bytes += std::max<int64_t>(other->bytes, 0);
    }
  }
  if (&job == ledger.alone) {
    beside_bytes = std::min(beside_bytes, ledger.small_jobs_bytes());
    return within(ledger.used_bytes - beside_bytes, ledger.large_jobs_bytes());
  }
  if (!job.large && job.bytes <= ledger.most_bytes_of_small_job()) {
    if (beside_bytes > ledger.small_jobs_bytes()) return Refusal::kNotItsTurn;
    return within(ledger.used_bytes, ledger.options.bytes);
  }
  if (!job.large && !ledger.queue.empty()) return Refusal::kNotItsTurn;
  job.large = true;
  return within(ledger.used_bytes, ledger.large_jobs_bytes());
}

// The mutex must be held.
void LeaveQueue(BudgetedJob& job) {
  Ledger& ledger = TheLedger();
  if (ledger.alone == &job) ledger.alone = nullptr;
  ledger.queue.remove(&job);
  ledger.changed.notify_all();
}

// Lists a job in the ledger for as long as it lives.
class Attempt {
 public:
  explicit Attempt(const JobOptions& options) {
    job_->cancelled = options.cancelled;
    const std::lock_guard lock(ledger_.mutex);
    ledger_.jobs.push_back(job_.get());
  }

  ~Attempt() {
    job_->ended = true;
    std::unique_lock lock(ledger_.mutex);
    if (job_->large || ledger_.alone == job_.get()) {
      lock.unlock();
      ledger_.options.trim();
      lock.lock();
    }
    ledger_.jobs.remove(job_.get());
    LeaveQueue(*job_);
  }

  void AwaitTurn() {
    std::unique_lock lock(ledger_.mutex);
    job_->aside = true;
    ledger_.queue.push_back(job_.get());
    Await(lock, [&] {
      return ledger_.queue.front() == job_.get() &&
             std::ranges::none_of(ledger_.jobs, &BudgetedJob::large);
    });
    ledger_.alone = job_.get();
  }

  void FreeCaches(const void* spared) {
    ledger_.options.free_caches(spared);
    // Small jobs may still be reading what the caches held, but one may also have a slow client.
    const auto deadline = std::chrono::steady_clock::now() + 10s;
    std::unique_lock lock(ledger_.mutex);
    for (BudgetedJob* job : ledger_.jobs) job->awaited = !job->aside;
    Await(lock, [&] {
      const auto holds_on = [](const BudgetedJob* job) { return job->awaited && !job->aside; };
      return std::ranges::none_of(ledger_.jobs, holds_on) ||
             std::chrono::steady_clock::now() > deadline;
    });
    lock.unlock();
    ledger_.options.free_caches(spared);  // They may have put it back.
    ledger_.options.trim();
  }

  Refusal Run(const std::function<void()>& work) {
    try {
      const JobScope scope(job_);
      JobCheckpoint();
      work();
      return Refusal::kNone;
    } catch (const std::exception& error) {
      if (IsCancelled(*job_)) throw JobCancelled();
      if (job_->refusal != Refusal::kNone) return job_->refusal;
      // The system may refuse before the budget does.
      if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return Refusal::kNoMemory;
      throw;
    }
  }

  bool ran_alone() const {
    const std::lock_guard lock(ledger_.mutex);
    return ledger_.alone == job_.get();
  }

 private:
  // Nobody tells us when the job's own flag is set, so it is looked at now and then.
  void Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready) {
    while (!ledger_.changed.wait_for(lock, 50ms, ready)) {
      if (IsCancelled(*job_)) throw JobCancelled();
    }
  }

  Ledger& ledger_ = TheLedger();
  const std::shared_ptr<BudgetedJob> job_ = std::make_shared<BudgetedJob>();
};

}  // namespace

MemoryBudget::MemoryBudget(BudgetOptions options) {
  TheLedger().options = std::move(options);
  TheLedger().used_bytes = 0;
  TheLedger().all_cancelled = false;
  counting_memory = true;
}

MemoryBudget::~MemoryBudget() {
  counting_memory = false;
  TheLedger().options = {};
}

void MemoryBudget::CancelJobs() { TheLedger().all_cancelled = true; }
int64_t MemoryBudget::bytes() { return TheLedger().options.bytes; }
int64_t MemoryBudget::used_bytes() { return std::max<int64_t>(TheLedger().used_bytes, 0); }

int64_t MemoryBudget::ShareOf(int64_t wanted_bytes) {
  return bytes() == 0 ? wanted_bytes : std::min(wanted_bytes, bytes() / 8 * 3);
}

void RunJob(const std::function<void()>& work, const JobOptions& options) {
  if (!counting_memory || current_job != nullptr) return work();
  for (Refusal last = Refusal::kNone;;) {
    Attempt attempt(options);
    if (last != Refusal::kNone) attempt.AwaitTurn();
    const bool frees_caches = last == Refusal::kNoMemory;
    if (frees_caches) attempt.FreeCaches(options.spared);
    last = attempt.Run(work);
    if (last == Refusal::kNone) return;
    if (last == Refusal::kTooLarge || (frees_caches && attempt.ran_alone())) {
      throw OverBudget(
          "this needs more than the server's memory budget of {} MiB.\n"
          "  Open the trace on your own machine, or start the server with a larger --memory.",
          MemoryBudget::bytes() >> 20);
    }
  }
}

void JobCheckpoint() {
  if (!MayRefuse()) return;
  if (current_job->refusal != Refusal::kNone || IsCancelled(*current_job)) throw std::bad_alloc();
}

StepAside::StepAside() {
  if (current_job == nullptr) return;
  const std::lock_guard lock(TheLedger().mutex);
  current_job->large = false;
  current_job->aside = true;
  LeaveQueue(*current_job);
}

StepAside::~StepAside() {
  if (current_job == nullptr) return;
  const std::lock_guard lock(TheLedger().mutex);
  current_job->aside = false;
}

std::shared_ptr<BudgetedJob> CurrentJob() {
  return current_job != nullptr ? current_job->shared_from_this() : nullptr;
}

JobScope::JobScope(std::shared_ptr<BudgetedJob> job) : job_(std::move(job)), outer_(current_job) {
  if (counting_memory) Report();
  current_job = job_.get();
}

JobScope::~JobScope() {
  if (counting_memory) Report();
  current_job = outer_;
}

std::shared_ptr<void> ReserveMemory(int64_t bytes) {
  if (!counting_memory) return nullptr;
  ChargeMemory(bytes);
  return {nullptr, [bytes](void*) { CountMemory(-bytes); }};
}

void ChargeMemory(int64_t bytes) {
  if (!Count(bytes) || !MayRefuse()) return;
  BudgetedJob& job = *current_job;
  // Once one of its threads is refused, the others stop too.
  if (job.refusal == Refusal::kNone) {
    if (const Refusal refusal = Judge(job); refusal != Refusal::kNone) job.refusal = refusal;
  }
  if (job.refusal == Refusal::kNone && !IsCancelled(job)) return;
  Count(-bytes);
  throw std::bad_alloc();
}

void CountMemory(int64_t bytes) noexcept { Count(bytes); }

}  // namespace wg
