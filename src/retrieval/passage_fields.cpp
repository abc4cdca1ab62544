#include "retrieval/passage_fields.hpp"

#include "io/blocks.hpp"
#include "io/parsers.hpp"

namespace evigate::retrieval {

Passage read_fields(std::string_view json, const std::string& file, std::size_t line) {
  io::Node row = io::parse_one_json(json, file, line);
  std::erase_if(row.children, [&](io::Node& member) {
    member.key = ascii_lower(member.key);
    if (member.key != "access" && nearest_name(member.key, std::array{"access"}, 1))
      io::fail_at(file, line, "unknown key " + member.key, "did you mean `access`?");
    const bool is_ours =
        contains(std::array{"access", "item", "revision", "source_class", "valid_from", "scope"}, member.key);
    return !is_ours && (!member.is_scalar() || (member.key != "id" && member.key != "source"));
  });
  row.children.push_back({.kind = io::Node::Kind::quoted, .key = "text"});
  return io::read_passage({row, file, ""});
}

}  // namespace evigate::retrieval
