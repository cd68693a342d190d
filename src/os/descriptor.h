#pragma once

#include <unistd.h>

#include <utility>

namespace wg::os {

// Owns a file descriptor.
class Descriptor {
 public:
  static Descriptor CopyOf(int number) { return Descriptor(dup(number)); }

  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { Close(); }

  void Close() {
    if (number_ >= 0) close(std::exchange(number_, -1));
  }
  // Gives it up without closing it.
  int Release() { return std::exchange(number_, -1); }
  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

}  // namespace wg::os
