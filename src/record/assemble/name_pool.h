#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace wg::record {

// A name that a probe sent, in the forms that rows need.
struct Name {
  std::string_view raw;
  std::string_view as_call;
  std::string_view call_role;
  std::string as_kernel;
};

// Demangles each symbol once. Names stay for the whole recording.
class NamePool {
 public:
  const Name* Intern(std::string_view raw);

 private:
  std::unordered_map<std::string, Name> names_;
  std::unordered_map<std::string, int> symbols_by_kernel_name_;
};

// What the numbers in one lane's records stand for.
class LaneNames {
 public:
  void Define(uint32_t number, const Name* name);
  // Null for a number that was never defined.
  const Name* operator[](uint16_t number) const {
    return number < names_.size() ? names_[number] : nullptr;
  }

 private:
  std::vector<const Name*> names_;
};

}  // namespace wg::record
