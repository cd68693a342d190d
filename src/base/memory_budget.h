// One budget of memory for all of a server's jobs: its readers' requests and its background work.
//
// Nobody can tell beforehand what a job will need, so it is counted as it happens: the executable's
// operator new reports here, and is refused when the budget is spent. The job then unwinds, waits
// for a turn on its own, and starts again with the caches emptied. Only if that is refused too does
// it fail. Small jobs go on beside it all the while, in an eighth of the budget that is kept for
// them. A thread with no job, such as one that answers /healthz, is counted but never refused.
//
// With no budget, as in a terminal command, jobs just run and nothing is counted.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>

#include "base/error.h"

namespace wg {

// The job does not fit even alone, so there is no use in running it again.
class OverBudget : public Error {
 public:
  using Error::Error;
};

// It is no Error, since it says nothing about the job's input.
class JobCancelled : public std::runtime_error {
 public:
  JobCancelled() : std::runtime_error("the work was cancelled.") {}
};

struct BudgetOptions {
  int64_t bytes = 0;
  // Empties the caches, but for what JobOptions::spared stands for.
  std::function<void(const void* spared)> free_caches = [](const void*) {};
  // Gives memory that has been freed back to the system.
  std::function<void()> trim = [] {};
};

// A process has at most one at a time, and it must outlive all jobs.
class MemoryBudget {
 public:
  explicit MemoryBudget(BudgetOptions options);
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;
  ~MemoryBudget();

  // All jobs, present and future, end at their next allocation or checkpoint.
  static void CancelJobs();
  // 0 if there is no budget.
  static int64_t bytes();
  static int64_t used_bytes();
  // How much of `wanted_bytes` to reserve for one DuckDB, so that two fit at once.
  static int64_t ShareOf(int64_t wanted_bytes);
};

struct JobOptions {
  const void* spared = nullptr;
  const std::atomic<bool>* cancelled = nullptr;
};

// Runs `work`, perhaps several times, so that must be safe to repeat after an exception. It must
// let std::bad_alloc through, and its destructors must not allocate. The caller may hold no lock
// that another job needs. Throws what `work` throws, OverBudget or JobCancelled.
void RunJob(const std::function<void()>& work, const JobOptions& options = {});

// For long work that allocates little. Throws std::bad_alloc if this thread's job is to end.
void JobCheckpoint();

// Hold one while waiting for another job, which may itself be waiting for this one's memory.
class StepAside {
 public:
  StepAside();
  StepAside(const StepAside&) = delete;
  StepAside& operator=(const StepAside&) = delete;
  ~StepAside();
};

struct BudgetedJob;
std::shared_ptr<BudgetedJob> CurrentJob();

// Makes this thread part of a job, or of none. parallel.h does so for the threads that it starts.
class JobScope {
 public:
  explicit JobScope(std::shared_ptr<BudgetedJob> job);
  JobScope(const JobScope&) = delete;
  JobScope& operator=(const JobScope&) = delete;
  ~JobScope();

 private:
  std::shared_ptr<BudgetedJob> job_;
  BudgetedJob* outer_;
};

// Counts memory that does not come from operator new, such as another process's, for as long as the
// result lives. It is refused as an allocation is.
std::shared_ptr<void> ReserveMemory(int64_t bytes);

// The rest is for operator new and delete.
inline std::atomic<bool> counting_memory = false;
// Throws std::bad_alloc, and then counts nothing.
void ChargeMemory(int64_t bytes);
// For memory that is freed, or that has been taken already.
void CountMemory(int64_t bytes) noexcept;

}  // namespace wg
