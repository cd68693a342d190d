#include "os/cuda_installations.h"

#include <fmt/core.h>

#include <filesystem>

#include "os/file.h"
#include "os/library.h"
#include "os/process_info.h"
#include "os/variable.h"

namespace wg::os {
namespace {

namespace fs = std::filesystem;

// The folder with Warpglass's bin and lib. After `pip install` it is the user's environment.
fs::path OwnTree() {
  const fs::path library = LibraryAt(reinterpret_cast<const void*>(&OwnTree));
  if (library.extension() == ".so") return library.parent_path() / "../..";
  return fs::path(ExecutablePath()).parent_path().parent_path();
}

// Globs.
std::vector<std::string> Installations() {
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!Variable(variable).empty()) roots.push_back(EscapeGlob(Variable(variable)));
  }
  const std::string own_tree = OwnTree().lexically_normal();
  for (const std::string& environment :
       {Variable("CONDA_PREFIX"), Variable("VIRTUAL_ENV"), own_tree}) {
    if (environment.empty()) continue;
    roots.push_back(EscapeGlob(environment));
    // pip has a folder for all of CUDA 13, and one for each part of CUDA 12.
    roots.push_back(EscapeGlob(environment) +
                    "{/lib{,64}/python3*/{site,dist}-packages,}/nvidia/{cu13,cuda_*}");
  }
  roots.emplace_back("{/usr/local/cuda,/usr/local/cuda-*,/opt/cuda}");
  // As a cluster's `module load cuda` leaves it.
  if (const auto nvcc = FindOnPath("nvcc")) {
    std::error_code ignored;
    roots.push_back(EscapeGlob(fs::canonical(*nvcc, ignored).parent_path().parent_path().string()));
  }
  return roots;
}

}  // namespace

std::vector<std::string> FindInCudaInstallations(std::string_view pattern) {
  std::vector<std::string> found;
  for (const std::string& root : Installations()) {
    for (std::string& path : Glob(fmt::format("{}/{}", root, pattern))) {
      found.push_back(std::move(path));
    }
  }
  return found;
}

}  // namespace wg::os
