#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "nvidia/nvml.h"
#include "store/row_sink.h"
#include "wire/records.h"

namespace wg::record {

// Gives each device one number for the whole trace, however each process counts them.
class DeviceRegistry {
 public:
  DeviceRegistry(store::RowSink& sink, std::string host) : sink_(sink), host_(std::move(host)) {}

  // Add the machine's GPUs first, so that they get nvidia-smi's numbers.
  int64_t Add(const nvidia::Gpu& gpu, const std::string& driver);
  int64_t Add(const wire::BackEnd& back_end, const wire::Device& device, std::string_view text);
  void Finish();

 private:
  struct Entry {
    std::string identity, name, api, uuid, driver;
    store::DeviceRow row;
    uint64_t key = 0;
  };

  Entry& Find(const std::string& identity, int64_t wanted_number);
  int64_t Write(Entry& entry);

  store::RowSink& sink_;
  std::string host_;
  std::map<int64_t, Entry> devices_;
};

}  // namespace wg::record
