#pragma once

namespace wg::probe::cuda {

// To start or finalise CUPTI, or to wait for a context, the driver takes locks for writing that
// launches take for reading. It lets readers go first, so beside a few busy threads the writer
// would wait for ever. While one of these lives, the readers wait instead.
class RightOfWay {
 public:
  RightOfWay();
  RightOfWay(const RightOfWay&) = delete;
  RightOfWay& operator=(const RightOfWay&) = delete;
  ~RightOfWay();
};

}  // namespace wg::probe::cuda
