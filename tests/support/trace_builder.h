#pragma once

#include "store/scan.h"
#include "store/writer.h"

namespace wg::test {

// Makes a small trace through the real writer and reader.
class TraceBuilder {
 public:
  template <class Row>
  TraceBuilder& Add(const Row& row) {
    writer_.Add(row);
    return *this;
  }

  // On device 0, stream 7 of process 0.
  TraceBuilder& Kernel(std::string_view name, int64_t start_ns, int64_t end_ns) {
    return Add(store::KernelRow{.name = name,
                                .start_ns = start_ns,
                                .end_ns = end_ns,
                                .device = 0,
                                .stream = 7,
                                .process = 0});
  }

  // Later rows go into new chunks.
  TraceBuilder& EndChunks() {
    writer_.Flush();
    return *this;
  }

  store::Trace Build() {
    writer_.Finish();
    return store::Trace::Open(file_.Duplicate());
  }

  store::RowSink& sink() { return writer_; }

 private:
  os::File file_ = os::File::CreateTemporary("test.wg");
  store::Writer writer_{file_.Duplicate()};
};

}  // namespace wg::test
