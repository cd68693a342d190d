#include "probe/opencl/devices.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

#include "probe/guard.h"

namespace wg::probe::opencl {
namespace {

struct Known {
  cl_device_id device;
  const Session* defined_in;
};

std::vector<Known>& known = *new std::vector<Known>;

template <class Value>
Value Property(cl_device_id device, cl_device_info what) {
  return Query<Value>(driver.clGetDeviceInfo, device, what);
}

std::string Text(cl_device_id device, cl_device_info what) {
  return QueryText(driver.clGetDeviceInfo, device, what);
}

// Without a UUID, its place in its platform tells two devices of one model apart.
std::string Identity(cl_device_id device) {
  if (Text(device, CL_DEVICE_EXTENSIONS).find("cl_khr_device_uuid") != std::string::npos) {
    std::string text;
    for (const uint8_t byte :
         Property<std::array<uint8_t, CL_UUID_SIZE_KHR>>(device, CL_DEVICE_UUID_KHR)) {
      std::array<char, 3> digits{};
      std::snprintf(digits.data(), digits.size(), "%02x", byte);
      text += digits.data();
    }
    if (text.find_first_not_of('0') != std::string::npos) return text;
  }
  const auto platform = Property<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  cl_uint count = 0;
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> all(count);
  driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, all.data(), nullptr);
  return QueryText(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME) + " #" +
         std::to_string(std::ranges::find(all, device) - all.begin());
}

void Define(Session& session, cl_device_id device, uint16_t number) {
  const wire::Device record{
      .device = number,
      .api = wire::Api::kOpenCl,
      .memory_bytes = Property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .sm_count = Property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .clock_khz = 1000 * Property<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY)};
  const std::string text = Text(device, CL_DEVICE_NAME) + '\0' + Identity(device) + '\0' +
                           Text(device, CL_DRIVER_VERSION);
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
    const size_t index = std::ranges::find(known, device, &Known::device) - known.begin();
    if (index == known.size()) known.push_back({device, nullptr});
    number = static_cast<uint16_t>(wire::kFirstOpenClDevice + index);
    if (known[index].defined_in == &session) return;
    // Two threads may both define it. That is harmless, and neither can use it too early.
    lock.unlock();
    Define(session, device, number);
    lock.lock();
    known[index].defined_in = &session;
  });
  return number;
}

}  // namespace wg::probe::opencl
