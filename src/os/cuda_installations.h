// Where NVIDIA's libraries and tools may be. Warpglass bundles none of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wg::os {

// The files that match `pattern`, a glob such as "bin/nvdisasm", in each installation: the toolkits
// that the environment names, conda's and pip's packages, and the toolkits in the usual places.
std::vector<std::string> FindInCudaInstallations(std::string_view pattern);

}  // namespace wg::os
