#include "base/error.h"

#include <system_error>

namespace wg {

std::string SystemMessage(int error_number) {
  return std::generic_category().message(error_number);
}

}  // namespace wg
