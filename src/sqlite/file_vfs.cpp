#include "sqlite/file_vfs.h"

#include <algorithm>

#include "base/error.h"

namespace wg::sqlite {
namespace {

struct OpenFile {
  sqlite3_file base;
  FileVfs* owner;
};

FileVfs& OwnerOf(sqlite3_file* file) { return *reinterpret_cast<OpenFile*>(file)->owner; }

// Stands for any of SQLite's methods.
template <int kResult, class... Arguments>
int Answer(Arguments... /*arguments*/) {
  return kResult;
}

}  // namespace

FileVfs::FileVfs(os::File file)
    : file_(std::move(file)),
      file_bytes_(file_.Size()),
      name_(fmt::format("warpglass-{}", file_.descriptor())) {
  vfs_.iVersion = 1;
  vfs_.szOsFile = sizeof(OpenFile);
  vfs_.mxPathname = 64;
  vfs_.zName = name_.c_str();
  vfs_.pAppData = this;
  vfs_.xOpen = Open;
  vfs_.xDelete = Answer<SQLITE_READONLY>;
  vfs_.xAccess = [](sqlite3_vfs*, const char*, int, int* exists) { return *exists = 0; };
  vfs_.xFullPathname = [](sqlite3_vfs*, const char* path, int size, char* out) {
    sqlite3_snprintf(size, out, "%s", path);
    return SQLITE_OK;
  };
  vfs_.xRandomness = Answer<0>;
  vfs_.xSleep = Answer<0>;
  vfs_.xCurrentTime = Answer<SQLITE_ERROR>;
  sqlite3_vfs_register(&vfs_, 0);
}

FileVfs::~FileVfs() { sqlite3_vfs_unregister(&vfs_); }

int FileVfs::Open(sqlite3_vfs* vfs, const char* /*path*/, sqlite3_file* file, int flags,
                  int* granted) {
  static constexpr sqlite3_io_methods kMethods{
      .iVersion = 1,
      .xClose = Answer<SQLITE_OK>,
      .xRead = Read,
      .xWrite = Answer<SQLITE_READONLY>,
      .xTruncate = Answer<SQLITE_READONLY>,
      .xSync = Answer<SQLITE_OK>,
      .xFileSize =
          [](sqlite3_file* open, sqlite3_int64* size) {
            *size = static_cast<sqlite3_int64>(OwnerOf(open).file_bytes_);
            return SQLITE_OK;
          },
      .xLock = Answer<SQLITE_OK>,
      .xUnlock = Answer<SQLITE_OK>,
      .xCheckReservedLock = [](sqlite3_file*, int* reserved) { return *reserved = 0; },
      .xFileControl = Answer<SQLITE_NOTFOUND>,
      .xSectorSize = Answer<0>,
      .xDeviceCharacteristics = Answer<SQLITE_IOCAP_IMMUTABLE>};
  file->pMethods = nullptr;
  if ((flags & SQLITE_OPEN_MAIN_DB) == 0) return SQLITE_CANTOPEN;
  *reinterpret_cast<OpenFile*>(file) = {{&kMethods}, static_cast<FileVfs*>(vfs->pAppData)};
  if (granted != nullptr) *granted = SQLITE_OPEN_READONLY;
  return SQLITE_OK;
}

int FileVfs::Read(sqlite3_file* file, void* into, int size, sqlite3_int64 offset) {
  FileVfs& self = OwnerOf(file);
  const std::span bytes(static_cast<char*>(into), size);
  try {
    const size_t got = self.file_.ReadAt(offset, bytes);
    self.bytes_read_ += got;
    std::ranges::fill(bytes.subspan(got), '\0');
    return got == bytes.size() ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
  } catch (const Error&) {
    return SQLITE_IOERR_READ;
  }
}

}  // namespace wg::sqlite
