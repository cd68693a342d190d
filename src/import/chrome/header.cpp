#include "import/chrome/header.h"

#include "import/chrome/commands.h"
#include "import/collectives/pytorch.h"
#include "import/json/scanner.h"
#include "import/json/values.h"

namespace wg::import::chrome {
namespace {

void ReadDevice(std::string_view object, Assembler& assembler) {
  store::DeviceRow device;
  json::Scanner scanner(object);
  scanner.Members([&](std::string_view key) {
    const std::string_view value = scanner.Value();
    const int64_t number = json::IntOf(value);
    std::string storage;
    if (key == "id") device.device = number;
    if (key == "name") device.name = assembler.Keep(json::TextOf(value, storage));
    if (key == "uuid") device.uuid = assembler.Keep(json::TextOf(value, storage));
    if (key == "totalGlobalMem") device.memory_bytes = number;
    if (key == "computeMajor" || key == "major") device.compute_major = number;
    if (key == "computeMinor" || key == "minor") device.compute_minor = number;
    if (key == "numSms" || key == "multiProcessorCount") device.sm_count = number;
    if (key == "regsPerMultiprocessor") device.registers_per_sm = number;
    if (key == "maxThreadsPerMultiprocessor" || key == "maxThreadsPerMultiProcessor") {
      device.threads_per_sm = number;
    }
    if (key == "sharedMemPerMultiprocessor" || key == "maxSharedMemoryPerMultiProcessor") {
      device.shared_bytes_per_sm = number;
    }
    if (key == "warpSize" && number > 0) device.warp_size = number;
    if (key == "warpSize" && number == 64) device.api = "hip";
  });
  assembler.roster().devices[device.device] = device;
}

}  // namespace

void ReadHeaderMember(std::string_view key, std::string_view value, Assembler& assembler) {
  assembler.stray_commands().seen |= MayHoldCommand(key, value);
  Roster& roster = assembler.roster();
  json::Scanner scanner(value);
  std::string storage;
  if (key == "deviceProperties" || key == "computeProperties") {
    scanner.Elements([&] { ReadDevice(scanner.Value(), assembler); });
  } else if (key == "distributedInfo") {
    scanner.Members([&](std::string_view member) {
      const int64_t number = json::IntOf(scanner.Value());
      if (member == "rank" && number >= 0) roster.rank = number;
    });
    ReadProcessGroups(value, assembler);
  } else if (key == "baseTimeNanoseconds") {
    roster.wall_at_zero_ns = json::IntOf(value);
  } else if (key == "host_name") {
    roster.run.host = assembler.Keep(json::TextOf(value, storage));
  } else if (key == "schemaVersion") {
    roster.run.source = "PyTorch profiler";
  }
}

}  // namespace wg::import::chrome
