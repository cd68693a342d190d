#include "record/join/remote_control.h"

#include <fmt/core.h>
#include <algorithm>

#include "base/error.h"
#include "os/launch/launcher.h"
#include "os/process_info.h"

namespace wg::record {
namespace {

// A probe collects every 100 ms. Work that is still queued goes on giving results.
constexpr int64_t kQuietNs = 350 * os::kMillisecondNs;
constexpr int64_t kLongestQueueNs = 30 * os::kSecondNs;

// As a Message, which has two bytes.
void Send(const os::Peer& to, Reply reply) {
  os::SendIfOpen(to.socket, std::string{static_cast<char>(reply), '\0'});
}

}  // namespace

// Containers that share the host's network have process ids of their own.
std::string ControlSocketOf(pid_t launcher) {
  return fmt::format("warpglass-control-{}-{}", launcher, os::PidNamespaceOf(os::ProcessId()));
}

RemoteControl::RemoteControl(pid_t launcher, Gate& gate, const Collector& collector,
                             const RunScope& run, TraceOutput& output)
    : gate_(gate), collector_(collector), run_(run), output_(output) {
  try {
    if (launcher != 0) listener_.emplace(ControlSocketOf(launcher));
  } catch (const Error&) {
    listener_.reset();  // The job is recorded all the same.
  }
}

void RemoteControl::Poll() {
  if (!listener_) return;
  if (std::optional<os::Peer> peer = listener_->Accept()) Admit(std::move(*peer));
  if (!caller_ || off_since_ns_ != 0) return;
  if (answer_by_ns_ != 0 && (!IsAnyAttaching() || run_.clock.now_ns() > answer_by_ns_)) {
    answer_by_ns_ = 0;
    Send(*caller_, Reply::kCapturing);
  }
  if (!os::ReceiveMessage(caller_->socket) && caller_->socket) return;
  gate_.Set(false);
  off_since_ns_ = last_work_ns_ = run_.clock.now_ns();
  if (!caller_->socket) caller_.reset();
}

bool RemoteControl::IsAnyAttaching() const {
  return gate_.open() && std::ranges::any_of(collector_.processes(), [](const auto& process) {
           return process.ring && process.ring->header().is_detached;
         });
}

void RemoteControl::Admit(os::Peer peer) {
  const bool is_paused = run_.settings.gate_moves && !gate_.enabled() && !caller_;
  const Reply reply = !peer.trusted                     ? Reply::kOtherUser
                      : !is_paused                      ? Reply::kNotPaused
                      : output_.trace_file().in_place() ? Reply::kNoFile
                                                        : Reply::kCapturing;
  if (reply != Reply::kCapturing) return Send(peer, reply);
  answer_by_ns_ = run_.clock.now_ns() + kLongestQueueNs;
  caller_ = std::move(peer);
  off_since_ns_ = 0;
  gate_.Set(true);
}

void RemoteControl::OnFlushed(bool is_last) {
  const int64_t now_ns = run_.clock.now_ns();
  if (std::exchange(work_, run_.work) != run_.work) last_work_ns_ = now_ns;
  const bool is_complete = off_since_ns_ != 0 && (now_ns - last_work_ns_ >= kQuietNs ||
                                                  now_ns - off_since_ns_ >= kLongestQueueNs);
  if (!caller_ || !(is_last || is_complete)) return;
  if (answer_by_ns_ != 0) Send(*caller_, Reply::kCapturing);
  os::SendDescriptor(*caller_, os::Descriptor::CopyOf(output_.trace_file().file().descriptor()));
  caller_.reset();
}

}  // namespace wg::record
