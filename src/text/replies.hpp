#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string_view>
#include <vector>

// What language models wrap their replies in.
namespace evigate::text {

/// Where the delivered text starts: after a leading reasoning block. Nothing if that never ends.
std::optional<std::size_t> after_reasoning(std::string_view reply);

/// The outermost JSON objects and lists in a reply, in order, whatever prose or fences stand around
/// them. Drafts in a reasoning block are left out.
std::vector<nlohmann::json> json_in_reply(std::string_view reply);

}  // namespace evigate::text
