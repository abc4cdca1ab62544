#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <string_view>

#include "evigate/core/case.hpp"
#include "evigate/receipt/keyed_hash.hpp"

namespace evigate {

/// Decides how each of a case's texts may stand in a receipt. An empty text is null.
class Redactor {
 public:
  using Json = nlohmann::json;

  Redactor(const Case& subject, const HmacKey& key) : case_(subject), key_(key) {
    const auto add = [&](std::string_view name) {
      if (name = name.substr(name.find(':') + 1); !name.empty() && name != "*") parties_.insert(ascii_lower(name));
    };
    if (subject.principal) {
      add(subject.principal->tenant);
      add(subject.principal->id);
      std::ranges::for_each(subject.principal->groups, add);
    }
    for (const Passage& passage : subject.contexts) {
      if (passage.access) add(passage.access->tenant);
    }
  }

  [[nodiscard]] Json secret(std::string_view label, const std::string& text) const {
    return text.empty() ? Json() : Json(key_.hash(label, text));
  }

  /// An id stays readable only if it cannot be a path, a sentence or a name from the case.
  [[nodiscard]] Json id(std::string_view label, const std::string& text) const {
    return unless_telling(label, text, "_-");
  }

  /// A version or a mode, which may hold dots and spaces.
  [[nodiscard]] Json version(std::string_view label, const std::string& text) const {
    const std::size_t dot = text.rfind('.');
    const bool is_file_name = dot != std::string::npos && dot + 1 < text.size() && is_letter(text[dot + 1]);
    return is_file_name ? secret(label, text) : unless_telling(label, text, "_-.+:=, ");
  }

  /// `owner/name` is readable, but a self-hosted model is often named by its path.
  [[nodiscard]] Json model(const std::string& text) const {
    const bool is_path = text.find_first_of("/.") == 0 || std::ranges::count(text, '/') > 1 ||
                         text.ends_with(".gguf") || text.ends_with(".bin");
    return is_path ? secret("model_id", text) : unless_telling("model_id", text, "_-.:/@ ");
  }

 private:
  static bool is_letter(char c) { return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z'; }

  [[nodiscard]] Json unless_telling(std::string_view label, const std::string& text, std::string_view marks) const {
    const auto is_plain = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || contains(marks, c); };
    const std::string lower = ascii_lower(text);
    const bool tells =
        text == case_.question || text == case_.answer ||
        std::ranges::any_of(parties_, [&](const std::string& party) { return lower.find(party) != std::string::npos; });
    return text.empty() || text.size() > 64 || tells || !std::ranges::all_of(text, is_plain) ? secret(label, text)
                                                                                             : Json(text);
  }

  const Case& case_;
  const HmacKey& key_;
  std::set<std::string> parties_;
};

}  // namespace evigate
