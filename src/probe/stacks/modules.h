// The executable and its libraries, looked up with none of the loader's locks: a thread that holds
// one may be waiting for the GIL or for the driver, which our caller may hold.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace wg::probe::stacks {

struct Module {
  const char* name;            // Empty for the executable.
  uint64_t bias;               // From addresses in its file to those in memory.
  const uint8_t* frame_index;  // Its .eh_frame_hdr, or null.

  std::string Path() const;
};

std::optional<Module> ModuleAt(uint64_t address);

// Has the shim tell us of each dlclose. False if it is not loaded.
bool FollowUnloading();
// Changes whenever an address may have come to mean other code.
uint64_t ModulesEpoch();

// Holds dlclose back while it lives, for the one thread that looks at other threads' code.
class ModulesHeld {
 public:
  ModulesHeld();
  ModulesHeld(const ModulesHeld&) = delete;
  ModulesHeld& operator=(const ModulesHeld&) = delete;
  ~ModulesHeld();

  // False if a dlclose was under way already.
  explicit operator bool() const { return held_; }

 private:
  bool held_;
};

}  // namespace wg::probe::stacks
