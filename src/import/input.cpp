#include "import/input.h"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <new>

namespace wg::import {
namespace {

constexpr size_t kStartBytes = 4096;
constexpr size_t kBlockBytes = 256 << 10;
constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// Real traces pack 10 to 40 times.
constexpr uint64_t kMaxGzipRatio = 200;
constexpr uint64_t kFreeUnpackedBytes = 32 << 20;

// iconv's name for the encoding that the byte-order mark declares; null for UTF-8 or no mark.
const char* WideEncodingOf(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ? "UTF-16" : nullptr;
}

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

class Input::Transcoder {
 public:
  Transcoder(Input& input, const char* encoding)
      : input_(input),
        encoding_(encoding),
        wide_(input.start_),
        to_utf8_(iconv_open("UTF-8", encoding)) {
    if (to_utf8_ == reinterpret_cast<iconv_t>(-1)) Refuse();
  }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() { iconv_close(to_utf8_); }

  size_t Read(std::span<char> into) {
    while (utf8_.size() < into.size() && !ended_) ConvertBlock();
    const size_t size = utf8_.copy(into.data(), into.size());
    utf8_.erase(0, size);
    return size;
  }

 private:
  void ConvertBlock() {
    std::string block(kStartBytes, '\0');
    const size_t size = input_.ReadUnpacked(block);
    ended_ = size < block.size();
    wide_.append(block, 0, size);
    block.resize(2 * wide_.size());
    char *from = wide_.data(), *to = block.data();
    size_t left = wide_.size(), room = block.size();
    // EINVAL is for a character that the next block completes.
    if (iconv(to_utf8_, &from, &left, &to, &room) == SIZE_MAX && errno != EINVAL) Refuse();
    utf8_.append(block.data(), to);
    wide_.erase(0, wide_.size() - left);
  }

  [[noreturn]] void Refuse() const {
    throw NotATrace("{} is marked as {} text, and cannot be read so: {}.\n  Save it as UTF-8.",
                    input_.name(), encoding_, SystemMessage(errno));
  }

  Input& input_;
  const char* encoding_;
  std::string wide_, utf8_;
  iconv_t to_utf8_;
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
  if (const char* encoding = WideEncodingOf(start_)) {
    transcoder_ = std::make_unique<Transcoder>(*this, encoding);
    start_.resize(transcoder_->Read(start_));
  }
  if (start_.starts_with(kUtf8Mark)) start_.erase(0, kUtf8Mark.size());
  unread_start_ = start_;
}

Input::~Input() = default;

size_t Input::Read(std::span<char> into) {
  const size_t size = unread_start_.copy(into.data(), into.size());
  unread_start_.remove_prefix(size);
  into = into.subspan(size);
  return size + (transcoder_ ? transcoder_->Read(into) : ReadUnpacked(into));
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
