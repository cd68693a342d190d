// The labels of the fields in NCCL's NVTX payloads, which the probe and the importers both read.
#pragma once

#include <cstdint>
#include <string_view>

namespace wg {

inline constexpr std::string_view kNcclDomain = "NCCL";

enum class NcclField : uint8_t {
  kCommunicator,
  kParent,
  kBytes,
  kPeer,
  kRoot,
  kSize,
  kMember,
  kOther
};

inline NcclField NcclFieldLabelled(std::string_view label) {
  if (label == "NCCL communicator ID") return NcclField::kCommunicator;
  if (label == "Parent NCCL communicator ID") return NcclField::kParent;
  if (label == "Message size [bytes]" || label == "Bytes") return NcclField::kBytes;
  if (label == "Peer rank") return NcclField::kPeer;
  if (label == "Root") return NcclField::kRoot;
  if (label == "No. of ranks") return NcclField::kSize;
  return label == "Rank" ? NcclField::kMember : NcclField::kOther;
}

// Fills in a struct with the members of wire::NcclPayload. NCCL's numbers have 32 or 64 bits.
template <class Payload>
void SetNcclField(NcclField field, uint64_t value, Payload& payload) {
  if (field == NcclField::kCommunicator) payload.communicator = value;
  if (field == NcclField::kBytes) payload.bytes = static_cast<int64_t>(value);
  if (field == NcclField::kPeer || field == NcclField::kRoot)
    payload.peer = static_cast<int32_t>(value);
  if (field == NcclField::kSize) payload.size = static_cast<int32_t>(value);
  if (field == NcclField::kMember) payload.member = static_cast<int32_t>(value);
}

}  // namespace wg
