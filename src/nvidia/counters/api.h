// CUPTI's counter functions, which exist from CUDA 12.6 on and are looked up as they are called.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "nvidia/counters/abi.h"
#include "os/library.h"

namespace wg::nvidia {

// Its message is a reason and, where there is one, the cure: what can follow "no counters: ".
class CounterError : public Error {
 public:
  using Error::Error;
};

class CounterApi {
 public:
  // Both throw a CounterError. The first is for a process that holds no CUPTI yet.
  static CounterApi Load();
  explicit CounterApi(os::Library cupti);

  // Returns the parameters as CUPTI left them. Throws a CounterError.
  template <class Parameters>
  Parameters Call(Parameters parameters) const {
    if (const int result = Try(parameters); result != 0) Fail(Parameters::kFunction, result);
    return parameters;
  }
  // Returns CUPTI's status, of which 0 is success.
  template <class Parameters>
  int Try(Parameters& parameters) const {
    parameters.head.size = Parameters::Size();
    return Invoke(Parameters::kFunction, &parameters);
  }
  [[noreturn]] void Fail(const char* function, int result) const;

  // Such as "GH100". This needs no GPU.
  std::vector<std::string> KnownChips() const;

 private:
  int Invoke(const char* function, void* parameters) const;

  os::Library cupti_;
};

struct CounterGpu {
  size_t ordinal;
  std::string chip;
  std::string name;
  std::string uuid;
};

// The GPUs that CUDA shows this process. It starts the driver, and with it threads. Throws a
// CounterError if there is none, or if their counters are refused.
std::vector<CounterGpu> OpenGpus(const CounterApi& api);

}  // namespace wg::nvidia
