#include "probe/stacks/loader_list.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <link.h>

namespace wg::probe::stacks {
namespace {

// Holds the list's answer against that of the loader itself.
int ExpectCodeIsFound(dl_phdr_info* loaded, size_t /*size*/, void* checked) {
  const std::span segments(loaded->dlpi_phdr, loaded->dlpi_phnum);
  const auto index = std::ranges::find(segments, PT_GNU_EH_FRAME, &ElfW(Phdr)::p_type);
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0 || index == segments.end())
      continue;
    for (const uint64_t offset : {uint64_t{0}, segment.p_memsz - 1}) {
      const Module found =
          FindInLoaderList(loaded->dlpi_addr + segment.p_vaddr + offset).value_or(Module{"none"});
      EXPECT_STREQ(found.name, loaded->dlpi_name);
      EXPECT_EQ(found.bias, loaded->dlpi_addr);
      EXPECT_EQ(reinterpret_cast<uint64_t>(found.frame_index), loaded->dlpi_addr + index->p_vaddr);
      ++*static_cast<int*>(checked);
    }
  }
  return 0;
}

TEST(LoaderList, FindsTheCodeOfEveryModule) {
  int checked = 0;
  dl_iterate_phdr(ExpectCodeIsFound, &checked);
  EXPECT_GE(checked, 6);
  EXPECT_FALSE(FindInLoaderList(reinterpret_cast<uint64_t>(&checked)));
  EXPECT_FALSE(FindInLoaderList(8));
}

TEST(LoaderList, ForgetsALibraryThatIsUnloaded) {
  void* library = dlopen("libBrokenLocale.so.1", RTLD_NOW);
  ASSERT_NE(library, nullptr);
  const auto address = reinterpret_cast<uint64_t>(dlsym(library, "__ctype_get_mb_cur_max"));
  EXPECT_TRUE(FindInLoaderList(address));
  dlclose(library);
  EXPECT_FALSE(FindInLoaderList(address));
}

}  // namespace
}  // namespace wg::probe::stacks
