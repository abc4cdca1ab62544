#pragma once

#include <string>

namespace evigate {

/// Names a plug-in in receipts. It changes whenever the plug-in's behaviour does.
struct Identity {
  std::string name{};
  std::string revision{};
  std::string configuration{};   ///< Recorded only as a hash.
  std::string family{};          ///< For a model: its lineage, to compare with the generator's.
  bool is_deterministic = true;  ///< If not, receipts record what it said, for replay.
  bool is_remote = false;        ///< What it is shown leaves the process.
};

}  // namespace evigate
