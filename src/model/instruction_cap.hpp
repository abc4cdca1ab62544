#pragma once

#include <string>

#include "evigate/core/environment.hpp"
#include "evigate/core/names.hpp"

namespace evigate::model {

/// oneDNN's limit on the instructions that it may use, in lower case, or "". OpenVINO does not heed it, and would ask
/// for kernels that oneDNN then refuses.
inline std::string instruction_cap() { return ascii_lower(environment("ONEDNN_MAX_CPU_ISA").value_or("")); }

}  // namespace evigate::model
