#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wg::os {

// A shared library, which is never unloaded: GPU libraries leave threads and exit handlers behind.
class Library {
 public:
  // `error`, if given, receives the loader's reason for a failure.
  static std::optional<Library> Load(const std::string& name, std::string* error = nullptr);

  // Sets `function` to the symbol, or to null. Returns whether it was found.
  template <class Function>
  bool Bind(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(Find(symbol));
    return function != nullptr;
  }
  // Calls a function that may be missing. The arguments must have exactly its types.
  template <class Result, class... Args>
  Result Call(Result if_missing, const char* symbol, Args... args) const {
    Result (*function)(Args...) = nullptr;
    return Bind(symbol, function) ? function(args...) : if_missing;
  }
  // From now on, whoever looks that function up in this library gets `replacement`. Addresses that
  // were looked up before stay as they are.
  void Redirect(const char* symbol, void* replacement) const;
  // From now on, this library calls `replacement_for(name)` in place of each function of another,
  // unless that is null.
  void Rebind(const std::function<void*(std::string_view)>& replacement_for) const;
  std::string path() const;
  // The name that it gives itself, such as "libm.so.6"; empty if none.
  std::string soname() const;
  // Whether it was linked against that library.
  bool Needs(std::string_view soname) const;

 private:
  explicit Library(void* handle) : handle_(handle) {}
  void* Find(const char* symbol) const;

  void* handle_;
};

// Changes a word of a loaded library, also in a page that is read-only.
void Overwrite(uintptr_t& word, uintptr_t value);

// The paths of the shared libraries in this process.
std::vector<std::string> LoadedLibraries();

// The path of the library or executable that holds `address`; empty if none does.
std::string LibraryAt(const void* address);

// Whether that library itself, not one that it needs, defines the symbol. It loads nothing.
bool LoadedLibraryDefines(const std::string& path, const char* symbol);

// The symbol as the program itself would find it, or null.
void* FindGlobalSymbol(const char* symbol);

}  // namespace wg::os
