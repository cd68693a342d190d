// Tools run in order, on a thread of their own, so that a ping is answered during a long call.
#include "mcp/server.h"

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/error.h"
#include "base/parallel.h"
#include "mcp/protocol.h"

namespace wg::mcp {
namespace {

// The lines that call tools. The first is the one that is being answered.
class CallQueue {
 public:
  // Waits while the queue is full, which holds back a client that sends faster than we answer.
  void Add(Line line) {
    constexpr size_t kMostCalls = 32;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return calls_.size() < kMostCalls || closed_; });
    calls_.push_back(std::move(line));
    changed_.notify_all();
  }

  // A call that has not begun is skipped. One that has runs on, and its answer is dropped.
  void Cancel(const std::string& id) {
    const std::lock_guard lock(mutex_);
    for (Line& call : calls_) {
      if (!call.is_batch && !call.messages.empty() && call.messages[0].id == id) call = {};
    }
  }

  // Nothing once the queue is closed and empty.
  std::optional<Line> First() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !calls_.empty() || closed_; });
    return calls_.empty() ? std::nullopt : std::optional(calls_.front());
  }

  // Returns whether its answer is still wanted.
  bool RemoveFirst() {
    const std::lock_guard lock(mutex_);
    const bool wanted = !calls_.front().messages.empty();
    calls_.pop_front();
    changed_.notify_all();
    return wanted;
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Line> calls_;
  bool closed_ = false;
};

// However one of the two threads ends, the other must stop waiting for it.
struct ClosesQueue {
  ~ClosesQueue() { queue.Close(); }
  CallQueue& queue;
};

// A single fwrite, so that the lines of the two threads cannot mix.
void SendLine(std::string text, std::FILE* output) {
  if (text.empty()) return;
  text += '\n';
  if (std::fwrite(text.data(), 1, text.size(), output) != text.size() || std::fflush(output) != 0) {
    throw Error("cannot write an answer: {}.", SystemMessage(errno));
  }
}

void AnswerCalls(CallQueue& calls, Traces& traces, std::FILE* output) {
  const ClosesQueue at_end{calls};
  while (const auto call = calls.First()) {
    std::string response = Respond(*call, traces);
    if (calls.RemoveFirst()) SendLine(std::move(response), output);
  }
}

void ReadRequests(CallQueue& calls, Traces& traces, std::FILE* input, std::FILE* output) {
  const ClosesQueue at_end{calls};
  while (std::ferror(output) == 0) {
    std::optional<Line> line = ReadLine(input);
    if (!line) return;
    for (const Message& message : line->messages) {
      if (message.method != "notifications/cancelled") continue;
      if (const auto id = IdOf(MemberOf(message.params, "requestId"))) calls.Cancel(*id);
    }
    if (std::ranges::count(line->messages, kCallMethod, &Message::method) > 0) {
      calls.Add(*std::move(line));
    } else {
      SendLine(Respond(*line, traces), output);
    }
  }
}

}  // namespace

void Serve(Traces& traces, std::FILE* input, std::FILE* output) {
  CallQueue calls;
  auto answered = Async([&] { AnswerCalls(calls, traces, output); });
  ReadRequests(calls, traces, input, output);
  answered.get();
}

}  // namespace wg::mcp
