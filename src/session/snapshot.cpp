// Opening a snapshot. query.cpp has what it answers.
#include "session/snapshot.h"

#include "session/serialised.h"

namespace wg::session {
namespace {

using store::ChunkHeader;
using Headers = std::span<const ChunkHeader>;

constexpr const char* kChunksFile = "chunks";
// A smaller trace is opened and indexed in a blink.
constexpr uint64_t kLeastCachedBytes = 1 << 20;

std::string_view BytesOf(Headers headers) {
  return {reinterpret_cast<const char*>(headers.data()), headers.size_bytes()};
}

// A file that was replaced has other checksums, so looking at some of its headers is enough.
bool BeginsWith(const os::File& file, Headers headers) {
  constexpr size_t kCompared = 64;
  const size_t step = headers.size() / kCompared + 1;
  uint64_t offset = sizeof(store::FileHeader);
  std::string found(sizeof(ChunkHeader), '\0');
  for (size_t i = 0; i < headers.size();
       offset += sizeof(ChunkHeader) + headers[i++].payload_bytes) {
    if ((headers.size() - 1 - i) % step != 0) continue;
    if (file.ReadAt(offset, found) < found.size() || found != BytesOf(headers.subspan(i, 1))) {
      return false;
    }
  }
  return true;
}

// Whether the file, which had these chunks at the stamp `then`, is the same or has only grown.
bool StillHas(const os::File& file, const os::FileStamp& now, const os::FileStamp& then,
              Headers headers) {
  return !headers.empty() && (now == then || now.bytes > then.bytes) && BeginsWith(file, headers);
}

Snapshot::Pointer OpenInPlace(const std::string& path, os::File file, const CacheFolder& cache,
                              const import::Progress& progress, const Snapshot* earlier) {
  const os::FileStamp stamp = os::FileStamp::Of(file.DescriptorPath());
  const auto entry = stamp.bytes >= kLeastCachedBytes ? cache.EntryFor(path) : std::nullopt;
  os::FileStamp then;
  std::vector<ChunkHeader> kept;
  Headers known;
  if (earlier != nullptr) {
    then = earlier->stamp();
    known = earlier->trace().headers();
  } else if (auto bytes = entry ? entry->Read(kChunksFile) : std::nullopt) {
    Deserialise(*std::move(bytes), then, kept);
    known = kept;
  }
  if (!StillHas(file, stamp, then, known)) known = {};

  store::Trace trace = store::Trace::Open(std::move(file), known, [&](double share) {
    if (progress) progress(path, share);
  });
  if (entry && (stamp != then || known.empty())) {
    entry->Write(kChunksFile,
                 Serialised(stamp, std::vector(trace.headers().begin(), trace.headers().end())));
  }
  return std::make_shared<Snapshot>(std::move(trace), stamp, entry);
}

bool IsOwnFile(const std::string& path) {
  return os::FileStamp::Of(path).bytes > 0 &&
         store::Trace::Recognises(os::File::OpenForReading(path).FirstBytes(store::kMagic.size()));
}

}  // namespace

Fingerprint Fingerprint::Of(const store::Trace& trace) {
  return {trace.headers().size(), HashOf(BytesOf(trace.headers()))};
}

bool Fingerprint::IsStartOf(const store::Trace& trace) const {
  const Headers headers = trace.headers();
  return chunks <= headers.size() && hash == HashOf(BytesOf(headers.first(chunks)));
}

Snapshot::Snapshot(store::Trace trace, os::FileStamp stamp, std::optional<CacheEntry> cache_entry)
    : trace_(std::move(trace)),
      stamp_(stamp),
      cache_entry_(std::move(cache_entry)),
      fingerprint_(Fingerprint::Of(trace_)),
      results_(cache_entry_, fingerprint_.hash + trace_.file_bytes()) {}

bool Snapshot::IsReplacedAt(const std::string& path) const {
  const os::FileStamp now = os::FileStamp::Of(path);
  if (now == stamp_ || now == os::FileStamp{}) return false;
  try {
    // A file that was imported never begins with the chunks that were made from it.
    return !BeginsWith(os::File::OpenForReading(path), trace_.headers());
  } catch (const Error&) {
    return true;  // Opening it anew says what is wrong.
  }
}

Snapshot::Pointer Snapshot::OfFile(const std::string& path, const CacheFolder& cache,
                                   const import::Progress& progress, const Snapshot* earlier) {
  os::File file = os::File::OpenForReading(path);
  if (IsOwnFile(path)) return OpenInPlace(path, std::move(file), cache, progress, earlier);
  const os::FileStamp stamp = os::FileStamp::Of(path);
  return std::make_shared<Snapshot>(import::OpenFile(std::move(file), progress), stamp);
}

Snapshot::Pointer Snapshot::OfPaths(const std::vector<std::string>& paths, const CacheFolder& cache,
                                    const import::Progress& progress,
                                    const import::OpenOptions& options) {
  const bool as_stored = paths.size() == 1 && options.masking != import::Masking::kAll;
  if (as_stored && paths[0] != "-" && IsOwnFile(paths[0])) return OfFile(paths[0], cache, progress);
  return Of(import::OpenPaths(paths, progress, options));
}

}  // namespace wg::session
