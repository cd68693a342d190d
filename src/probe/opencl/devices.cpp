#include "probe/opencl/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "probe/guard.h"
#include "wire/back_ends.h"

namespace wg::probe::opencl {
namespace {

struct Known {
  cl_device_id device;
  uint16_t number;
  std::optional<uint32_t> defined_in;  // A session's number.
};

std::vector<Known>& known = *new std::vector<Known>;

template <class Value>
Value Property(cl_device_id device, cl_device_info what) {
  return Query<Value>(driver.clGetDeviceInfo, device, what);
}

std::string Text(cl_device_id device, cl_device_info what) {
  return QueryText(driver.clGetDeviceInfo, device, what);
}

// NVIDIA's is written as CUDA writes it, so that the recorder knows both for one GPU.
std::string Uuid(cl_device_id device) {
  using Bytes = std::array<uint8_t, CL_UUID_SIZE_KHR>;
  constexpr cl_uint kNvidia = 0x10de;
  if (Text(device, CL_DEVICE_EXTENSIONS).find("cl_khr_device_uuid") == std::string::npos) return "";
  const auto bytes = Property<Bytes>(device, CL_DEVICE_UUID_KHR);
  if (bytes == Bytes{}) return "";
  std::string text = Property<cl_uint>(device, CL_DEVICE_VENDOR_ID) == kNvidia ? "GPU-" : "";
  for (size_t i = 0; i < bytes.size(); ++i) {
    text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
  }
  return text;
}

// It is the same in every process, which tells two devices of one model apart if they have no UUID.
uint16_t PlaceInPlatform(cl_device_id device) {
  const auto platform = Property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  cl_uint count = 0;
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> all(count);
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, all.data(), nullptr);
  return static_cast<uint16_t>(std::ranges::find(all, device) - all.begin());
}

// With the tables locked. Another platform's device may have taken the number that it would like.
Known& FindOrAdd(cl_device_id device, uint16_t number) {
  const auto found = std::ranges::find(known, device, &Known::device);
  if (found != known.end()) return *found;
  while (std::ranges::count(known, number, &Known::number) != 0) ++number;
  return known.emplace_back(Known{device, number});
}

void Define(Session& session, cl_device_id device, uint16_t number) {
  const wire::Device record{
      .device = number,
      .api = wire::Api::kOpenCl,
      .memory_bytes = Property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .sm_count = Property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .clock_khz = 1000 * Property<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY)};
  const std::string text =
      Text(device, CL_DEVICE_NAME) + '\0' + Uuid(device) + '\0' + Text(device, CL_DRIVER_VERSION);
  session.Definitions()->Write(record, text);
}

}  // namespace

cl_device_id RootDevice(cl_device_id device) {
  while (device != nullptr) {
    const auto parent = Property<cl_device_id>(device, CL_DEVICE_PARENT_DEVICE);
    if (parent == nullptr || parent == device) break;
    device = parent;
  }
  return device;
}

uint16_t DeviceNumber(Session& session, cl_device_id device) {
  uint16_t number = 0;
  if (device == nullptr) return number;
  Guarded([&] {
    auto lock = LockInheritedTables();
    const auto found = std::ranges::find(known, device, &Known::device);
    if (found != known.end() && found->defined_in == session.number()) {
      number = found->number;
      return;
    }
    lock.unlock();
    const auto liked = static_cast<uint16_t>(wire::kOpenCl.first_device + PlaceInPlatform(device));
    lock.lock();
    number = FindOrAdd(device, liked).number;
    lock.unlock();
    // Two threads may both define it. That is harmless, and neither can use it too early.
    Define(session, device, number);
    lock.lock();
    FindOrAdd(device, number).defined_in = session.number();
  });
  return number;
}

}  // namespace wg::probe::opencl
