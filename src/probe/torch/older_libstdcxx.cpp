// The observer runs on the program's libstdc++, which may be as old as GCC 8's. These are the two
// newer functions that a newer GCC's headers would have it take from there.
#include <new>
#include <string>

#if _GLIBCXX_RELEASE >= 11
// NOLINTNEXTLINE(bugprone-reserved-identifier,bugprone-std-namespace-modification)
void std::__throw_bad_array_new_length() { throw std::bad_array_new_length(); }
#endif

#if _GLIBCXX_RELEASE >= 13
template void std::string::_M_replace_cold(char*, size_type, const char*, size_type, size_type);
#endif
