#include "import/input.h"

#include <zlib.h>

#include <algorithm>
#include <new>

namespace wg::import {
namespace {

constexpr size_t kStartBytes = 4096;
constexpr size_t kBlockBytes = 256 << 10;
constexpr std::string_view kGzipMagic = "\x1f\x8b";

// Real traces pack 10 to 40 times.
constexpr uint64_t kMaxGzipRatio = 200;
constexpr uint64_t kFreeUnpackedBytes = 32 << 20;

}  // namespace

class Input::Gunzip {
 public:
  Gunzip(Input& input, std::string first_block) : input_(input), block_(std::move(first_block)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
    Offer(block_.size());
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  size_t Read(std::span<char> into) {
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = static_cast<uInt>(into.size());
    while (stream_.avail_out > 0 && !ended_) Step();
    const size_t size = into.size() - stream_.avail_out;
    unpacked_bytes_ += size;
    const uint64_t packed_bytes = input_.stored_bytes_read_ - stream_.avail_in;
    if (unpacked_bytes_ > kFreeUnpackedBytes + kMaxGzipRatio * packed_bytes) {
      throw Error(
          "{} is refused: it unpacks to over {} times its size, as a gzip bomb does.\n"
          "  If it really is a trace, unpack it with gunzip first.",
          input_.name(), kMaxGzipRatio);
    }
    return size;
  }

  bool cut_short() const { return ended_ && in_member_; }

 private:
  void Offer(size_t bytes) {
    stream_.next_in = reinterpret_cast<Bytef*>(block_.data());
    stream_.avail_in = static_cast<uInt>(bytes);
  }

  // A file may be several members in a row, and be padded with zeros.
  void Step() {
    if (stream_.avail_in == 0) {
      block_.resize(kBlockBytes);
      Offer(input_.ReadStored(block_));
    }
    if (!in_member_ && stream_.avail_in > 0 && *stream_.next_in == 0) {
      ++stream_.next_in;
      --stream_.avail_in;
      return;
    }
    in_member_ |= stream_.avail_in > 0;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      in_member_ = false;
      inflateReset(&stream_);
    } else if (status == Z_BUF_ERROR) {
      ended_ = true;
    } else if (status != Z_OK) {
      throw Error("{} is damaged: its gzip data is wrong ({}).\n  Copy the file again if you can.",
                  input_.name(), stream_.msg == nullptr ? zError(status) : stream_.msg);
    }
  }

  Input& input_;
  std::string block_;
  z_stream stream_{};
  uint64_t unpacked_bytes_ = 0;
  bool in_member_ = false;
  bool ended_ = false;
};

Input::Input(os::File file, Progress progress)
    : file_(std::move(file)),
      progress_(std::move(progress)),
      file_bytes_(file_.Size()),
      start_(kStartBytes, '\0') {
  start_.resize(ReadStored(start_));
  if (start_.starts_with(kGzipMagic)) {
    gunzip_ = std::make_unique<Gunzip>(*this, start_);
    start_.resize(kStartBytes);
    start_.resize(gunzip_->Read(start_));
  }
  unread_start_ = start_;
}

Input::~Input() = default;

size_t Input::Read(std::span<char> into) {
  const size_t size = unread_start_.copy(into.data(), into.size());
  unread_start_.remove_prefix(size);
  return size + ReadUnpacked(into.subspan(size));
}

os::File Input::AsFile() {
  if (file_bytes_ > 0 && !gunzip_) return file_.Duplicate();
  os::File copy = os::File::CreateTemporary(name());
  std::string block(kBlockBytes, '\0');
  while (const size_t size = Read(block)) copy.Write({block.data(), size});
  return copy;
}

bool Input::cut_short() const { return gunzip_ && gunzip_->cut_short(); }

void Input::ReportProgress(double fraction) const {
  if (progress_) progress_(name(), std::min(fraction, 1.0));
}

size_t Input::ReadStored(std::span<char> into) {
  // By position where possible: the caller may have just written the file.
  const size_t size = file_bytes_ > 0 ? file_.ReadAt(stored_bytes_read_, into) : file_.Read(into);
  stored_bytes_read_ += size;
  ReportProgress(file_bytes_ == 0
                     ? -1
                     : static_cast<double>(stored_bytes_read_) / static_cast<double>(file_bytes_));
  return size;
}

size_t Input::ReadUnpacked(std::span<char> into) {
  return gunzip_ ? gunzip_->Read(into) : ReadStored(into);
}

}  // namespace wg::import
