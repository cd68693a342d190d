#pragma once

namespace wg::probe::cuda {

// To start and to finalise CUPTI, the driver takes a lock for writing that launches take for
// reading. It lets readers go first, so beside a few busy threads the writer would wait for ever.
// While this lives, the readers wait for the calling thread. Only one may live at a time.
class RightOfWay {
 public:
  RightOfWay();
  RightOfWay(const RightOfWay&) = delete;
  RightOfWay& operator=(const RightOfWay&) = delete;
  ~RightOfWay();
};

}  // namespace wg::probe::cuda
