// The child of a fork abandons the states of its parent's threads, whose locks may be held. If the
// program is built with a leak checker, that would blame it for them. So they stay on a list here.
#pragma once

namespace wg::probe {

void KeepReachable(const void* object) noexcept;
// Before the object is deleted.
void StopKeepingReachable(const void* object) noexcept;

}  // namespace wg::probe
