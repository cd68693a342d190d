// Detaching CUPTI from the process. Once it has been started, every CUDA call is slower until it is
// finalised, whatever has been disabled.
#pragma once

#include <string_view>

#include "nvidia/cupti.h"

namespace wg::probe::cuda {

// A graph has been launched, or may have been, with kernel records on.
void NoteTracedGraph();
// Kernel records have been turned off.
void NoteRecordsOff();

// Why this process cannot do without CUPTI now, as the end of a sentence. Empty if it can.
std::string_view WhyCuptiStays(const nvidia::Cupti& cupti);

// Finalises it, in a standstill, and with its records flushed. Other threads' callbacks go on
// reaching `callback` for as long as CUPTI makes them. False if it could not be done.
bool FinalizeCupti(const nvidia::Cupti& cupti, CUpti_CallbackFunc callback);

}  // namespace wg::probe::cuda
