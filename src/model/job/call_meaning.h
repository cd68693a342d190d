// What a function of CUDA, HIP or OpenCL does, by its name.
#pragma once

#include <string_view>

#include "model/job/model.h"

namespace wg::model {

struct CallMeaning {
  CallKind kind;
  bool asynchronous;
  bool of_context;  // As in Call.
  bool polls;       // It only asks whether the wait that `kind` stands for would be over.
};

CallMeaning MeaningOfCall(std::string_view name);

}  // namespace wg::model
