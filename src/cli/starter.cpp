// The commands that write what the program carries.
#include <fmt/core.h>

#include "cli/session.hpp"
#include "embedded.hpp"
#include "system/files.hpp"

namespace evigate::cli {

void init(const Options& options, Session& session) {
  const std::filesystem::path folder = options.files.empty() ? "" : options.files[0];
  const std::array files{std::pair{folder / "evigate.yaml", embedded::starter_config()},
                         std::pair{folder / "fixtures" / "first.yaml", embedded::starter_fixture()}};
  for (const auto& [path, text] : files) {
    if (std::filesystem::exists(path))
      throw Failure({ErrorCode::bad_input, "it already exists", path.string(), "nothing was written"});
  }
  for (const auto& [path, text] : files) {
    system::write_file(path, text, system::shared_mode);
    session.write(fmt::format("wrote {}\n", printable(path.string())));
  }
  session.write(fmt::format("Next, {}run: evigate check fixtures\n", folder.empty() ? "" : "in that folder, "));
}

void schema(const Options& options, Session& session) {
  const std::array schemas{embedded::case_schema(), embedded::config_schema(), embedded::result_schema()};
  const std::array<std::string_view, 3> names{"case", "config", "result"};
  session.write(schemas.at(static_cast<std::size_t>(std::ranges::find(names, options.schema) - names.begin())));
}

}  // namespace evigate::cli
